#include "precision/calibration_file.hpp"

#include <bit>
#include <charconv>
#include <cmath>

#include "core/fail.hpp"
#include "core/json_reading.hpp"
#include "core/stored_format.hpp"
#include "core/text_file.hpp"

namespace trtdyno::precision {
namespace {

constexpr int kFormat = 1;
constexpr const char* kKind = "trtdyno-calibration";
// TensorRT's cache holds scales: a range over INT8's largest level.
constexpr float kInt8Levels = 127;
// TensorRT takes a cache only from the kind of calibrator that it is given, and this is trtexec's.
constexpr const char* kHeading = "TRT-8500-EntropyCalibration2";

Calibration from_tensorrt(const std::string& text) {
  Calibration calibration{.method = "TensorRT's cache"};
  const Names lines = split(text, "\n");
  for (std::size_t index = 1; index < lines.size(); ++index) {
    const std::string_view line = trim(lines[index]);
    if (line.empty()) continue;
    const std::size_t colon = line.rfind(':');
    const std::string_view digits = trim(line.substr(colon + 1));
    std::uint32_t bits = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), bits, 16);
    if (colon == std::string_view::npos || error != std::errc() || end != digits.end() ||
        (bits != 0 && digits.size() != 8))
      reject("line {} is not a name and eight hexadecimal digits", index + 1);
    // TensorRT gives such a scale to a mask of -infinity, which then stays unquantised.
    if (const float range = std::bit_cast<float>(bits) * kInt8Levels; range != INFINITY)
      calibration.ranges[std::string(line.substr(0, colon))] = range;
  }
  return calibration;
}

Calibration from_json(const Json& json) {
  if (json.at("kind") != kKind) reject("it is another kind of JSON");
  require_known_format(json, kFormat);
  return {json.at("ranges"),
          json.at("method"),
          json.at("samples").get<std::optional<std::size_t>>(),
          json.at("model_hash"),
          json.at("data_hash"),
          json.at("divisors"),
          json.value("smoothing", Divisors()),
          json.value("means", Divisors()),
          json.value("noise", Ranges()),
          json.value("result_peaks", Divisors())};
}

Calibration decode(const std::string& text) {
  Calibration calibration =
      text.starts_with("TRT-") ? from_tensorrt(text) : from_json(parse_strict_json(text));
  if (calibration.ranges.empty()) reject("it holds no ranges");
  for (const auto& [name, range] : calibration.ranges) {
    if (!std::isfinite(range) || range < 0) reject("{} has the range {}", quote(name), range);
  }
  for (const Divisors* all : {&calibration.divisors, &calibration.smoothing}) {
    for (const auto& [name, factors] : *all) {
      if (!std::ranges::all_of(factors,
                               [](float factor) { return std::isnormal(factor) && factor > 0; }))
        reject("{} has a divisor that is not above zero", quote(name));
    }
  }
  return calibration;
}

}  // namespace

Calibration read_calibration(const fs::path& path) {
  return read_or_reject("--calib-cache: cannot use " + quote(path.string()),
                        "Give TensorRT's calibration cache, trtdyno's, or a new name",
                        [&] { return decode(std::string(trim(read_text_file(path)))); });
}

bool is_own_format(const fs::path& path) { return lowercase(path.extension().string()) == ".json"; }

std::string encode_calibration(const fs::path& path, const Calibration& calibration) {
  if (is_own_format(path)) {
    return dump({{"format", kFormat},
                 {"kind", kKind},
                 {"model_hash", calibration.model_hash},
                 {"data_hash", calibration.data_hash},
                 {"method", calibration.method},
                 {"samples", calibration.samples},
                 {"ranges", calibration.ranges},
                 {"divisors", calibration.divisors},
                 {"smoothing", calibration.smoothing},
                 {"means", calibration.means},
                 {"noise", calibration.noise},
                 {"result_peaks", calibration.result_peaks}});
  }
  std::string text = fmt::format("{}\n", kHeading);
  for (const auto& [name, range] : calibration.ranges)
    text += fmt::format("{}: {:08x}\n", name,
                        std::bit_cast<std::uint32_t>(static_cast<float>(range) / kInt8Levels));
  return text;
}

}  // namespace trtdyno::precision
