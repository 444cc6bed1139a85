#include "data/images/presets.hpp"

#include "core/fail.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "core/signature.hpp"
#include "data/images/detector_families.hpp"

namespace trtdyno::data {
namespace {

const std::vector<Preprocessing>& presets() {
  static const std::vector<Preprocessing> all = [] {
    const Preprocessing torchvision{.name = "torchvision",
                                    .fit = "center-crop",
                                    .size = {224, 224},
                                    .resize = {256},
                                    .filter = "bilinear",
                                    .mean = {0.485, 0.456, 0.406},
                                    .deviation = {0.229, 0.224, 0.225}};
    Preprocessing caffe = torchvision;
    caffe.name = "caffe";
    caffe.pixel_max = 255;
    caffe.mean = {104, 117, 123};
    caffe.deviation = {1};
    caffe.channels = "bgr";
    Preprocessing random = torchvision;
    random.name = random.fit = "random-crop";
    random.resize.clear();
    const auto plain = [](const char* fit) {
      return Preprocessing{
          .name = fit, .fit = fit, .filter = "opencv-linear", .mean = {0}, .deviation = {1}};
    };
    const auto cropped = [&](const char* name, double white, double middle, const char* channels) {
      Preprocessing how = torchvision;
      how.name = name;
      how.pixel_max = white;
      how.mean = {middle};
      how.deviation = {middle > 0 ? middle : 1};
      how.channels = channels;
      return how;
    };
    return std::vector{torchvision,
                       caffe,
                       cropped("inception", 1, 0.5, "rgb"),
                       cropped("unit", 1, 0, "rgb"),
                       cropped("levels", 255, 0, "rgb"),
                       cropped("levels-bgr", 255, 0, "bgr"),
                       random,
                       plain("letterbox"),
                       plain("stretch"),
                       plain("own-size"),
                       family_preprocessing("yolox", {})};
  }();
  return all;
}

std::optional<Preprocessing> from_ultralytics(std::map<std::string, std::string> metadata) {
  const std::string about =
      lowercase(metadata["author"] + metadata["description"] + metadata["head"]);
  if (!contains(about, "ultralytics") && !(metadata.contains("imgsz") && metadata.contains("task")))
    return std::nullopt;
  const bool stretches = contains(about, "rtdetr") || contains(about, "rt-detr");
  Preprocessing how = *find_named(presets(), stretches ? "stretch" : "letterbox");
  how.name = "ultralytics";
  // It reads images with OpenCV.
  how.exif = true;
  const Json size = try_parse_json(metadata["imgsz"]);
  if (size.is_array() && size.size() == 2 && size[0].is_number_integer() &&
      size[1].is_number_integer())
    how.size = size.get<Shape>();
  if (metadata["task"] == "classify") {
    how.fit = "center-crop";
    how.filter = "bilinear";
    if (how.size.empty()) how.size = {224, 224};
    how.resize = how.size[0] == how.size[1] ? Shape{how.size[0]} : how.size;
  }
  return how;
}

std::optional<Preprocessing> from_neighbour(const PreprocessingHints& hints) {
  for (const fs::path& config : configs_beside(hints.model)) {
    if (auto how = read_preprocessor_config(config, hints.size)) return how;
  }
  return std::nullopt;
}

}  // namespace

Names classifier_presets() {
  Names names;
  for (const Preprocessing& how : presets()) {
    if (how.fit == "center-crop") names.push_back(how.name);
  }
  return names;
}

std::optional<Preprocessing> stated_preprocessing(const PreprocessingHints& hints) {
  std::optional<Preprocessing> how =
      hints.recorded ? hints.recorded : from_ultralytics(hints.metadata);
  return how ? how : from_neighbour(hints);
}

fs::path preprocess_file(const std::string& name) {
  return name == "auto" || find_named(presets(), name) != nullptr ? "" : name;
}

std::vector<fs::path> files_beside(const fs::path& model, const Names& names) {
  if (model.empty()) return {};
  std::vector<fs::path> folders{model.parent_path()};
  // Hugging Face's repositories keep the exports one folder down.
  if (fs::absolute(model).parent_path().filename() == "onnx")
    folders.push_back((model.parent_path() / "..").lexically_normal());
  std::vector<fs::path> files;
  for (const fs::path& folder : folders) {
    for (const std::string& name : names) {
      if (path_exists(folder / name)) files.push_back(folder / name);
    }
  }
  return files;
}

std::vector<fs::path> configs_beside(const fs::path& model) {
  return files_beside(model, {"processor_config.json", "preprocessor_config.json", "config.json"});
}

Preprocessing base_preprocessing(const ImageOptions& options, const PreprocessingHints& hints,
                                 const Reporter& reporter) {
  const std::string& name = options.preprocess;
  if (!options.decode.empty()) require_choice("--decode", options.decode, decoder_names());
  if (const Preprocessing* const preset = find_named(presets(), name)) return *preset;
  if (name == "auto")
    reject(
        "--preprocess auto needs labelled images; run `trtdyno eval --preprocess auto`, and give "
        "its choice here");
  if (!name.empty()) {
    if (!path_exists(name))
      reject_unknown("--preprocess", "preset or file", name, names_of(presets()));
    if (auto how = read_preprocessor_config(name, hints.size)) return *how;
    reject(
        "--preprocess: {} is neither timm's config.json nor an image model's "
        "preprocessor_config.json",
        quote(name));
  }
  std::optional<Preprocessing> how = stated_preprocessing(hints);
  if (const std::string decoder = options.decode.empty() ? stated_decoder(hints) : options.decode;
      !how && !decoder.empty())
    how = family_preprocessing(decoder, hints.signature);
  if (!how)
    reject(
        "neither the model nor a file beside it tells how it takes images; give --preprocess with "
        "{}, or with its preprocessor_config.json; for a detector, give --decode. On labelled "
        "images, `eval --preprocess auto` finds a classifier's",
        join(names_of(presets())));
  reporter.note("preprocessing-chosen", "preprocessing as {0} does (set it with --preprocess)",
                printable(how->name), fmt::arg("name", how->name));
  return *how;
}

}  // namespace trtdyno::data
