#include "data/images/hugging_face.hpp"

#include <regex>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace trtdyno::data {
namespace {

// Pillow's numbers for its filters.
constexpr int kBilinear = 2;
constexpr int kBicubic = 3;
// From this size on, ConvNeXt's processor stretches instead of cropping.
constexpr std::int64_t kConvNextStretches = 384;

/// The classes' defaults in transformers 5, where they differ from "". A bare size is a square
/// unless the default is a short side.
const Json& processor_defaults() {
  static const Json all = Json::parse(R"({
    "": {"do_resize": true, "do_rescale": true, "do_normalize": true, "do_center_crop": false,
         "resample": 3, "size": [224, 224], "crop_size": 224, "statistics": "halves"},
    "vit": {"resample": 2},
    "deit": {"size": [256, 256], "do_center_crop": true},
    "beit": {},
    "siglip": { "default_to_square": false},
    "pvt": {"statistics": "imagenet"},
    "dinov3vit": {"resample": 2, "statistics": "imagenet"},
    "blip": {"size": [384, 384], "statistics": "clip"},
    "dpt": {"size": [384, 384]},
    "segformer": {"size": [512, 512], "resample": 2, "statistics": "imagenet"},
    "efficientnet": {"size": [346, 346], "crop_size": 289, "include_top": true},
    "perceiver": {"crop_size": 256, "do_center_crop": true, "statistics": "imagenet"},
    "clip": {"size": [224], "do_center_crop": true, "statistics": "clip"},
    "bit": {"size": [224], "do_center_crop": true, "statistics": "clip"},
    "convnext": {"size": [384], "crop_pct": 0.875},
    "levit": {"size": [224], "do_center_crop": true, "statistics": "imagenet"},
    "poolformer": {"size": [224], "do_center_crop": true, "crop_pct": 0.9, "statistics": "imagenet"},
    "mobilenetv1": {"size": [256], "do_center_crop": true, "resample": 2},
    "mobilenetv2": {"size": [256], "do_center_crop": true, "resample": 2},
    "mobilevit": {"size": [224], "crop_size": 256, "do_center_crop": true,
                  "do_flip_channel_order": true},
    "detr": {"size": [800], "max_size": 1333, "resample": 2, "statistics": "imagenet"},
    "rtdetr": {"size": [640, 640], "resample": 2, "do_normalize": false, "statistics": "imagenet"}
  })");
  return all;
}

const Json& statistics_named(const std::string& name) {
  static const Json all = Json::parse(R"({
    "halves": {"image_mean": 0.5, "image_std": 0.5},
    "imagenet": {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]},
    "clip": {"image_mean": [0.48145466, 0.4578275, 0.40821073],
             "image_std": [0.26862954, 0.26130258, 0.27577711]}
  })");
  return all.at(name);
}

std::string processor_key(const std::string& name) {
  static const std::regex noise("_|(imageprocessor|featureextractor)(fast|pil)?$");
  return std::regex_replace(lowercase(name.substr(0, 100)), noise, "");
}

std::string defaults_key(const std::string& type) {
  return holds(Names{"yolos", "conditionaldetr", "deformabledetr", "rfdetr"}, type) ? "detr" : type;
}

/// A configuration that names no class is taken at its word.
Json untyped_defaults(const Json& config) {
  const bool crops = config.value("do_center_crop", config.contains("crop_size"));
  const bool keeps_aspect = crops || config.contains("crop_pct") || config.contains("max_size");
  if (!config.contains("size")) reject("it gives no size");
  return {{"resample", kBilinear},
          {"do_center_crop", crops},
          {"do_normalize", config.contains("image_mean")},
          {"size", keeps_aspect ? Json::array({0}) : Json::array({0, 0})}};
}

/// The height and the width, or the short side alone. `square` says which a bare number is.
Shape read_size(const Json& size, bool square) {
  if (size.is_array()) return size.get<Shape>();
  if (size.is_number() && square) return {size.get<std::int64_t>(), size.get<std::int64_t>()};
  if (size.is_number()) return {size.get<std::int64_t>()};
  if (size.contains("shortest_edge")) return {size.at("shortest_edge").get<std::int64_t>()};
  return {size.at("height").get<std::int64_t>(), size.at("width").get<std::int64_t>()};
}

/// A step that is null is not taken, whatever the class's default.
Json without_nulls(const Json& object) {
  Json kept = Json::object();
  for (const auto& [key, value] : object.items()) {
    if (!value.is_null()) kept[key] = value.is_object() ? without_nulls(value) : value;
    if (value.is_null() && key.starts_with("do_")) kept[key] = false;
  }
  return kept;
}

void fit_by_share(const Json& config, const std::string& type, Shape size, Preprocessing& how) {
  const double share = config.at("crop_pct");
  if (type == "poolformer") {
    if (size.front() == size.back()) size.resize(1);
    how.size = read_size(config.at("crop_size"), true);
  } else {
    if (size.size() != 1) reject("it has a crop_pct, and no shortest_edge");
    how.size = {size[0], size[0]};
    if (type == "convnext" && size[0] >= kConvNextStretches) return;
  }
  for (const std::int64_t side : size) how.resize.push_back(before_crop(side, share));
}

void read_geometry(const Json& config, const std::string& type, const Shape& size,
                   Preprocessing& how) {
  const bool crops = config.at("do_center_crop");
  if (!config.at("do_resize")) reject("it does not resize; --preprocess own-size does the same");
  if (size.empty() || size.size() > 2) reject("its size has {} numbers", size.size());
  if (!crops && (type == "poolformer" || type == "levit"))
    reject("it does not crop, unlike its class");
  how.fit = "center-crop";
  if (config.contains("crop_pct") && holds(Names{"", "convnext", "poolformer"}, type)) {
    fit_by_share(config, type, size, how);
  } else if (crops) {
    how.size = read_size(config.at("crop_size"), true);
    how.resize = size;
    if (type == "levit" && size.size() == 1)
      how.resize = {static_cast<std::int64_t>(256.0 / 224 * static_cast<double>(size[0]))};
    if (type == "perceiver") {
      how.fit = "crop-resize";
      std::swap(how.size, how.resize);
    }
  } else if (size.size() == 2) {
    how.size = size;
  } else {
    how.fit = "own-size";
    const Json& given = config.at("size");
    const std::int64_t longest = config.value("max_size", std::int64_t{0});
    how.resize = {size[0], given.is_object() ? given.value("longest_edge", longest) : longest};
    if (type == "yolos") how.resize.push_back(16);
  }
  if (how.resize.empty()) how.fit = "stretch";
}

void read_values(const Json& config, const std::string& type, Preprocessing& how) {
  const int filter = config.at("resample");
  how.filter = filter == kBicubic ? "bicubic" : "bilinear";
  if (filter != kBilinear && filter != kBicubic) how.filter = fmt::format("resample {}", filter);
  how.pixel_max = config.at("do_rescale") ? 255 * config.value("rescale_factor", 1.0 / 255) : 255;
  if (config.at("do_normalize") && type != "mobilevit") {
    how.mean = numbers_in(config.at("image_mean"));
    how.deviation = numbers_in(config.at("image_std"));
  }
  // RF-DETR's does not widen its filter when shrinking.
  if (type == "rfdetr" && filter == kBilinear) how.filter = "opencv-linear";
  if (config.value("do_flip_channel_order", false)) how.channels = "bgr";
  for (const char* step : {"include_top", "rescale_offset", "keep_aspect_ratio"}) {
    if (config.value(step, false)) reject("its {} is not supported", step);
  }
}

}  // namespace

std::vector<double> numbers_in(const Json& json) {
  return json.is_number() ? std::vector{json.get<double>()} : json.get<std::vector<double>>();
}

std::int64_t before_crop(std::int64_t side, double share) {
  if (share < 0.01 || share > 2) reject("its crop_pct is {}", share);
  return static_cast<std::int64_t>(static_cast<double>(side) / share);
}

Preprocessing from_hugging_face(Json config, const std::string& model_type) {
  config = without_nulls(config);
  const std::string named =
      config.value("image_processor_type", config.value("feature_extractor_type", ""));
  std::string type = processor_key(named.empty() ? model_type : named);
  if (!processor_defaults().contains(defaults_key(type))) {
    if (!named.empty()) reject("what {} does to an image is not known", quote(named));
    type.clear();
  }

  Json whole = processor_defaults().at("");
  whole.update(type.empty() ? untyped_defaults(config)
                            : processor_defaults().at(defaults_key(type)));
  whole.update(statistics_named(whole.at("statistics")));
  const bool square = whole.value("default_to_square", whole.at("size").size() == 2);
  if (config.contains("do_flip_channels") && type.empty())
    whole["do_flip_channel_order"] = config.at("do_flip_channels");
  whole.update(config);

  Preprocessing how{.crop_rounds_down = true, .mean = {0}, .deviation = {1}};
  read_geometry(whole, type, read_size(whole.at("size"), square), how);
  read_values(whole, type, how);
  return how;
}

}  // namespace trtdyno::data
