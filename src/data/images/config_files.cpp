#include <cmath>

#include "core/fail.hpp"
#include "core/json_reading.hpp"
#include "core/text_file.hpp"
#include "data/images/presets.hpp"

namespace trtdyno::data {
namespace {

// Pillow's numbers for its filters.
constexpr int kBilinear = 2;
constexpr int kBicubic = 3;
// From this size on, ConvNeXt's processor stretches instead of cropping.
constexpr std::int64_t kConvNextStretches = 384;

bool has(const Json& object, const char* key) {
  return object.contains(key) && !object.at(key).is_null();
}

std::vector<double> numbers(const Json& json) {
  return json.is_number() ? std::vector{json.get<double>()} : json.get<std::vector<double>>();
}

std::int64_t before_crop(std::int64_t side, double share) {
  if (share < 0.01 || share > 2) reject("its crop_pct is {}", share);
  return static_cast<std::int64_t>(static_cast<double>(side) / share);
}

Preprocessing from_timm(const Json& config) {
  const auto input = config.at("input_size").get<Shape>();
  if (input.size() != 3) reject("its input_size is not channels, height and width");
  Preprocessing how{.fit = "center-crop",
                    .size = {input[1], input[2]},
                    .filter = config.value("interpolation", "bicubic"),
                    .mean = numbers(config.at("mean")),
                    .deviation = numbers(config.at("std"))};
  const double share = config.value("crop_pct", 0.875);
  const std::string mode = config.value("crop_mode", "center");
  if (mode != "squash" && (mode != "center" || input[1] != input[2]))
    reject("its crop_mode {} at {} is not supported", quote(mode), format_shape(how.size));
  how.resize = {before_crop(input[1], share)};
  if (mode == "squash") how.resize.push_back(before_crop(input[2], share));
  return how;
}

/// The height and the width, or the short side alone. `square` says which a bare number is.
Shape read_size(const Json& size, bool square) {
  if (size.is_number() && square) return {size.get<std::int64_t>(), size.get<std::int64_t>()};
  if (size.is_number()) return {size.get<std::int64_t>()};
  if (has(size, "shortest_edge")) return {size.at("shortest_edge").get<std::int64_t>()};
  return {size.at("height").get<std::int64_t>(), size.at("width").get<std::int64_t>()};
}

void read_geometry(const Json& config, Preprocessing& how, const Reporter& reporter) {
  const std::string type =
      config.value("image_processor_type", config.value("feature_extractor_type", ""));
  // Older configurations leave out what their class does by default.
  const bool crops = config.value("do_center_crop", has(config, "crop_size"));
  const bool keeps_aspect = has(config, "crop_pct") || has(config, "max_size") ||
                            (crops && !type.starts_with("DeiT") && !type.starts_with("Beit"));
  how.fit = "stretch";
  if (!config.value("do_resize", true))
    reject("it does not resize, and images have to be of one size");
  const Shape size = read_size(config.at("size"), !keeps_aspect);
  if (has(config, "crop_pct") && size.size() == 1) {
    how.size = {size[0], size[0]};
    if (size[0] < kConvNextStretches || !type.starts_with("ConvNext"))
      how.resize = {before_crop(size[0], config.at("crop_pct"))};
  } else if (crops) {
    how.size = read_size(config.at("crop_size"), true);
    how.resize = size;
  } else if (size.size() == 2) {
    how.size = size;
  } else {
    reporter.warn(
        "images-stretched",
        "the model's processor gives each image its own size; they are stretched to one instead");
  }
  if (!how.resize.empty()) how.fit = "center-crop";
}

Preprocessing from_hugging_face(const Json& config, const Reporter& reporter) {
  Preprocessing how{.crop_rounds_down = true, .mean = {0}, .deviation = {1}};
  read_geometry(config, how, reporter);
  const int filter = config.value("resample", kBilinear);
  how.filter = filter == kBicubic ? "bicubic" : "bilinear";
  if (filter != kBilinear && filter != kBicubic) how.filter = fmt::format("resample {}", filter);
  how.pixel_max =
      config.value("do_rescale", true) ? 255 * config.value("rescale_factor", 1.0 / 255) : 255;
  if (config.value("do_normalize", has(config, "image_mean"))) {
    how.mean = numbers(config.at("image_mean"));
    how.deviation = numbers(config.at("image_std"));
  }
  if (config.value("do_flip_channel_order", config.value("do_flip_channels", false)))
    how.channels = "bgr";
  for (const char* step : {"include_top", "rescale_offset"}) {
    if (config.value(step, false)) reject("its {} is not supported", step);
  }
  return how;
}

std::optional<Preprocessing> recognise(const Json& config, const Reporter& reporter) {
  if (has(config, "pretrained_cfg")) return from_timm(config.at("pretrained_cfg"));
  if (has(config, "input_size") && has(config, "mean")) return from_timm(config);
  if (has(config, "image_mean") || has(config, "do_resize"))
    return from_hugging_face(config, reporter);
  return std::nullopt;
}

}  // namespace

std::optional<Preprocessing> read_preprocessor_config(const fs::path& path,
                                                      const Reporter& reporter) {
  const std::string text = read_text_file(path);
  return read_or_reject(
      "cannot take the preprocessing from " + quote(path.string()),
      "Give --preprocess with a preset, and the options that differ from it", [&] {
        std::optional<Preprocessing> how = recognise(parse_json(text, true), reporter);
        if (how) how->name = path.string();
        return how;
      });
}

}  // namespace trtdyno::data
