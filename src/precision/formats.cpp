#include "precision/formats.hpp"

#include <array>
#include <limits>

#include "core/dtype.hpp"
#include "core/names.hpp"

namespace trtdyno::precision {
namespace {

using Kind = NumberFormat::Kind;

constexpr auto kFormats = std::to_array<NumberFormat>({
    {"fp32", DType::float32, Kind::full, Arithmetic::fp32, std::numeric_limits<float>::max()},
    {"fp16", DType::float16, Kind::half, Arithmetic::fp16, 65504},
    {"bf16", DType::bfloat16, Kind::half, Arithmetic::bf16, 3.3895e38, 13, 8.0, true},
    {"int8", DType::int8, Kind::quantised, Arithmetic::eight_bit, 127, 13, 0, false, "least-error"},
    {"fp8", DType::float8_e4m3, Kind::quantised, Arithmetic::eight_bit, 448, 19, 8.9, true,
     "minmax"},
    {"int4", DType::int4, Kind::blocks, Arithmetic::four_bit, 7, 21, 0, true},
});

/// Models and engines may come with these, though no conversion makes them.
constexpr std::array kOtherQuantisedTypes{DType::float8_e5m2, DType::float8_e8m0,
                                          DType::float4_e2m1};

}  // namespace

std::string_view to_string(Arithmetic arithmetic) {
  constexpr std::array kNames{"fp32", "tf32", "fp16", "bf16", "8-bit", "4-bit"};
  return kNames.at(static_cast<std::size_t>(arithmetic));
}

std::span<const NumberFormat> number_formats() { return kFormats; }

const NumberFormat* find_format(std::string_view name) {
  for (const NumberFormat& format : kFormats) {
    if (format.name == name || trtdyno::to_string(format.dtype) == name) return &format;
  }
  return nullptr;
}

const NumberFormat* find_format(DType dtype) { return find_format(trtdyno::to_string(dtype)); }

std::vector<const NumberFormat*> parse_formats(const std::string& precision) {
  std::vector<const NumberFormat*> formats;
  if (precision.empty() || precision == "best") return formats;
  for (const std::string& part : split(precision, "+")) {
    require_choice("--precision", part, names_of(kFormats));
    formats.push_back(find_format(part));
  }
  return formats;
}

bool is_quantised(const std::string& precision) {
  return std::ranges::any_of(parse_formats(precision), &NumberFormat::is_quantised);
}

Arithmetic arithmetic_of(std::string_view type) {
  if (const NumberFormat* const format = find_format(type)) return format->arithmetic;
  const auto is_named = [&](DType dtype) { return trtdyno::to_string(dtype) == type; };
  return std::ranges::any_of(kOtherQuantisedTypes, is_named) ? Arithmetic::eight_bit
                                                             : Arithmetic::fp32;
}

Arithmetic arithmetic_in(const graph::OnnxModel& model) {
  Arithmetic least = model.quantised() ? Arithmetic::eight_bit : Arithmetic::fp32;
  for (const DType dtype : model.types) {
    if (is_floating(dtype) || dtype == DType::int4)
      least = std::max(least, arithmetic_of(trtdyno::to_string(dtype)));
  }
  return least;
}

}  // namespace trtdyno::precision
