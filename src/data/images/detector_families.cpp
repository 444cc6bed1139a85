#include "data/images/detector_families.hpp"

#include "core/names.hpp"
#include "core/text.hpp"

namespace trtdyno::data {
namespace {

bool has_output(const Signature& signature, const char* name) {
  return find_named(signature.outputs, name) != nullptr;
}

std::string ultralytics_decoder(std::map<std::string, std::string> metadata,
                                const Signature& signature) {
  if (!holds(Names{"detect", "segment", "pose"}, metadata["task"])) return "";
  const std::string about = lowercase(metadata["description"] + metadata["head"]);
  if (contains(about, "rtdetr") || contains(about, "rt-detr")) return "rt-detr";
  const std::string arguments = lowercase(metadata["args"]);
  const bool has_rows = !signature.outputs.empty() && !signature.outputs.front().shape.empty() &&
                        signature.outputs.front().shape.back() == 6;
  return has_rows || lowercase(metadata["end2end"]) == "true" ||
                 contains(arguments, "'nms': true") || contains(arguments, "\"nms\":true")
             ? "end-to-end"
             : "yolov8";
}

}  // namespace

const Names& decoder_names() {
  static const Names names{"yolov5", "yolov8",  "yolox",   "end-to-end",
                           "detr",   "rt-detr", "rf-detr", "nms"};
  return names;
}

std::string stated_decoder(const PreprocessingHints& hints) {
  const Signature& signature = hints.signature;
  if (std::string own = ultralytics_decoder(hints.metadata, signature); !own.empty()) return own;
  if (hints.recorded && holds(decoder_names(), hints.recorded->name)) return hints.recorded->name;
  if (has_output(signature, "logits") && has_output(signature, "pred_boxes")) return "detr";
  if (has_output(signature, "boxes") && has_output(signature, "scores") &&
      has_output(signature, "labels"))
    return "nms";
  return "";
}

std::string exact_decoder(const std::string& decoder, const Signature& signature) {
  require_choice("--decode", decoder, decoder_names());
  if (decoder != "detr") return decoder;
  if (has_output(signature, "dets") && has_output(signature, "labels")) return "rf-detr";
  const Port* const logits = find_named(signature.outputs, "logits");
  const bool has_coco_80 =
      logits != nullptr && !logits->shape.empty() && logits->shape.back() == 80;
  return has_coco_80 || signature.outputs.size() == 1 ||
                 find_named(signature.inputs, "orig_target_sizes") != nullptr
             ? "rt-detr"
             : decoder;
}

bool gives_unbatched_boxes(const Signature& signature) {
  return std::ranges::any_of(signature.outputs, [](const Port& output) {
    return output.shape.size() == 1 && output.dtype == DType::int64;
  });
}

Preprocessing family_preprocessing(const std::string& decoder, const Signature& signature) {
  const std::string family = exact_decoder(decoder, signature);
  Preprocessing how{.name = family,
                    .fit = "letterbox",
                    .size = {640, 640},
                    .filter = "opencv-exact",
                    .mean = {0},
                    .deviation = {1},
                    .exif = true};
  if (family == "yolox") {
    how.fit = "top-left";
    how.pixel_max = 255;
    how.channels = "bgr";
  } else if (family.ends_with("detr") ||
             find_named(signature.inputs, "orig_target_sizes") != nullptr) {
    how.fit = "stretch";
    how.filter = "bilinear";
    how.exif = false;
  } else if (family == "nms" && gives_unbatched_boxes(signature)) {
    // The model resizes by itself, so this only has to keep the image's own size.
    how = {.name = family,
           .fit = "own-size",
           .resize = {0, 0},
           .filter = "bilinear",
           .mean = {0},
           .deviation = {1}};
  }
  if (family == "detr" || family == "rf-detr") {
    how.mean = {0.485, 0.456, 0.406};
    how.deviation = {0.229, 0.224, 0.225};
    how.size.clear();
  }
  if (family == "detr") {
    how.fit = "own-size";
    how.resize = {800, 1333};
  }
  return how;
}

}  // namespace trtdyno::data
