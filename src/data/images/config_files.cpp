#include "core/json_reading.hpp"
#include "core/text_file.hpp"
#include "data/images/hugging_face.hpp"
#include "data/images/presets.hpp"

namespace trtdyno::data {
namespace {

bool has(const Json& object, const char* key) {
  return object.contains(key) && !object.at(key).is_null();
}

/// A model that was exported at timm's size for testing takes the crop for testing.
Preprocessing from_timm(const Json& config, const Shape& taken) {
  auto input = config.at("input_size").get<Shape>();
  const Shape tested =
      has(config, "test_input_size") ? config.at("test_input_size").get<Shape>() : input;
  if (input.size() != 3 || tested.size() != 3)
    reject("its input_size is not channels, height and width");
  const bool for_test = tested != input && std::ranges::equal(taken, std::span(tested).last(2));
  if (for_test) input = tested;
  Preprocessing how{.fit = "center-crop",
                    .size = {input[1], input[2]},
                    .filter = config.value("interpolation", "bicubic"),
                    .mean = numbers_in(config.at("mean")),
                    .deviation = numbers_in(config.at("std"))};
  const double share = for_test && has(config, "test_crop_pct")
                           ? config.at("test_crop_pct").get<double>()
                           : config.value("crop_pct", 0.875);
  const std::string mode = config.value("crop_mode", "center");
  if (mode != "squash" && (mode != "center" || input[1] != input[2]))
    reject("its crop_mode {} at {} is not supported", quote(mode), format_shape(how.size));
  how.resize = {before_crop(input[1], share)};
  if (mode == "squash") how.resize.push_back(before_crop(input[2], share));
  return how;
}

std::string model_type_beside(const fs::path& path) {
  const fs::path file = path.parent_path() / "config.json";
  const Json config = path_exists(file) ? try_parse_json(read_text_bytes(file).text()) : Json();
  return has(config, "model_type") ? config.at("model_type").get<std::string>() : "";
}

std::optional<Preprocessing> recognise(const Json& config, const fs::path& path,
                                       const Shape& taken) {
  if (has(config, "pretrained_cfg")) return from_timm(config.at("pretrained_cfg"), taken);
  if (has(config, "input_size") && has(config, "mean")) return from_timm(config, taken);
  if (has(config, "image_processor")) return from_hugging_face(config.at("image_processor"), "");
  for (const char* key : {"image_mean", "do_resize", "image_processor_type"}) {
    if (has(config, key)) return from_hugging_face(config, model_type_beside(path));
  }
  if (has(config, "feature_extractor_type") && !has(config, "sampling_rate"))
    return from_hugging_face(config, "");
  return std::nullopt;
}

}  // namespace

std::optional<Preprocessing> read_preprocessor_config(const fs::path& path, const Shape& taken) {
  const std::string text = read_text_file(path);
  return read_or_reject(
      "cannot take the preprocessing from " + quote(path.string()),
      "Give --preprocess with a preset, and the options that differ from it", [&] {
        std::optional<Preprocessing> how = recognise(parse_json(text, true), path, taken);
        if (how) how->name = path.string();
        return how;
      });
}

}  // namespace trtdyno::data
