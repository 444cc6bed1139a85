#include <limits>

#include "core/text.hpp"
#include "option.hpp"

namespace trtdyno::cli {
namespace {

ImageOptions& images(Settings& settings) { return settings.options.images; }

std::vector<double> to_doubles(const Argument& argument) {
  std::vector<double> values;
  for (const std::string& part : split(argument.value, ","))
    values.push_back(to_double({argument.option, part}));
  return values;
}

void set_size(Settings& settings, const Argument& argument) {
  Shape& size = images(settings).size;
  for (const std::string& part : split(argument.value, "x"))
    size.push_back(to_int({argument.option, part}, 1, kMostInt));
  if (size.size() == 1) size.push_back(size.front());
}

}  // namespace

const OptionGroup& data_options() {
  static const OptionGroup group{
      "Data",
      {
          {"data", "SOURCE",
           "Images, data.yaml, text, .npy or .npz files, Polygraphy .json, or dataset:imagenette",
           [](Settings& s, const Argument& a) { s.data.source = a.value; }},
          {"samples", "N", "Take only so many, evenly spread over the set",
           [](Settings& s, const Argument& a) { s.data.samples = to_int(a, 1, kMostInt); }},
      },
      false};
  return group;
}

const OptionGroup& timed_data_options() {
  static const OptionGroup group{
      "Data",
      {
          {"data", "SOURCE", "Time on real samples in turn: images, text, .npy or .npz files",
           [](Settings& s, const Argument& a) { s.options.inputs.data.source = a.value; }},
          {"samples", "N", "How many of them, evenly spread (default: 64)",
           [](Settings& s, const Argument& a) {
             s.options.inputs.data.samples = to_int(a, 1, kMostInt);
           }},
      }};
  return group;
}

const OptionGroup& image_options() {
  static const OptionGroup group{
      "Images (default: what the model tells)",
      {
          {"preprocess", "NAME",
           "A preset such as torchvision or letterbox, timm's or Hugging Face's JSON, or auto",
           [](Settings& s, const Argument& a) { images(s).preprocess = a.value; }},
          {"decode", "NAME",
           "A detector's head: yolov5, yolov8, yolox, end-to-end, detr, rt-detr, rf-detr or nms",
           [](Settings& s, const Argument& a) { images(s).decode = a.value; }},
          {"image-size", "HxW", "The size that the model takes, where it is free", set_size},
          {"resize", "N", "The short side before the centre crop",
           [](Settings& s, const Argument& a) { images(s).resize = to_int(a, 1, kMostInt); }},
          {"filter", "NAME", "bilinear, bicubic, opencv-linear or opencv-exact",
           [](Settings& s, const Argument& a) { images(s).filter = a.value; }},
          {"pixel-max", "N", "What white is before the mean and deviation apply: 1 or 255",
           [](Settings& s, const Argument& a) { images(s).pixel_max = to_double(a); }},
          {"mean", "A,B,C", "Subtracted from each channel, in the model's order",
           [](Settings& s, const Argument& a) { images(s).mean = to_doubles(a); }},
          {"std", "A,B,C", "Then divides each channel",
           [](Settings& s, const Argument& a) { images(s).deviation = to_doubles(a); }},
          {"channels", "ORDER", "rgb or bgr",
           [](Settings& s, const Argument& a) { images(s).channels = a.value; }},
          {"layout", "NAME", "nchw or nhwc",
           [](Settings& s, const Argument& a) { images(s).layout = a.value; }},
          {"exif", "", "Turn each image as its EXIF orientation says",
           [](Settings& s, const Argument&) { images(s).exif = true; }},
          {"skip-unreadable", "", "Leave out the images that cannot be read",
           [](Settings& s, const Argument&) { images(s).skip_unreadable = true; }},
      }};
  return group;
}

const OptionGroup& text_options() {
  static const OptionGroup group{
      "Text (.csv, .tsv or .jsonl; needs trtdyno[text])",
      {
          {"tokenizer", "DIR", "Holds tokenizer.json (default: the model's folder)",
           [](Settings& s, const Argument& a) { s.options.text.tokenizer = a.value; }},
          {"text-column", "NAME[,NAME]", "The heading of the text's column, or of a pair's two",
           [](Settings& s, const Argument& a) { s.options.text.columns = split(a.value, ","); }},
          {"max-length", "N", "Cut each text to so many tokens (default: what the model takes)",
           [](Settings& s, const Argument& a) {
             s.options.text.max_length = to_int(a, 1, kMostInt);
           }},
      }};
  return group;
}

const OptionGroup& task_options() {
  static const OptionGroup group{
      "Task",
      {
          {"task", "NAME", "classify, detect, segment, restore or similarity (default: inferred)",
           [](Settings& s, const Argument& a) { s.options.task.name = a.value; }},
          {"min-score", "N", "Keep only detections above this score (default: the decoder's)",
           [](Settings& s, const Argument& a) { s.options.task.min_score = to_double(a); }},
          {"nms-iou", "N", "Drop a box that overlaps a better one of its class by more",
           [](Settings& s, const Argument& a) { s.options.task.nms_iou = to_double(a); }},
          {"max-detections", "N", "Keep only so many of each image",
           [](Settings& s, const Argument& a) {
             s.options.task.max_detections = to_int(a, 1, kMostInt);
           }},
          {"iou-type", "NAME", "bbox or segm, for a file of results that has both",
           [](Settings& s, const Argument& a) { s.options.task.iou_type = a.value; }},
          {"ignore-index", "N", "The masks' value for pixels that do not count (default: 255)",
           [](Settings& s, const Argument& a) {
             s.options.task.ignore_index = to_int(a, -1, 65'535);
           }},
          {"pooling", "NAME", "From tokens to a sentence's embedding: mean or first",
           [](Settings& s, const Argument& a) { s.options.task.pooling = a.value; }},
      }};
  return group;
}

const OptionGroup& label_options() {
  static const OptionGroup group{
      "Labels",
      {
          {"labels", "PATH",
           "The model's classes, or each image's label; COCO's JSON; masks; or targets",
           [](Settings& s, const Argument& a) { s.options.labels.list = a.value; }},
          {"label-column", "NAME",
           "The heading of the labels' column, where several could hold them",
           [](Settings& s, const Argument& a) { s.options.labels.column = a.value; }},
          {"class-map", "FILE", "Names with their indices, as JSON or two columns",
           [](Settings& s, const Argument& a) { s.options.labels.class_map = a.value; }},
          {"label-offset", "N",
           "Added to every index: 1 if the model's first class is the background",
           [](Settings& s, const Argument& a) {
             s.options.labels.offset = to_int(a, -1'000'000, 1'000'000);
           }},
          {"scores", "NAME", "The output to score, where several could be",
           [](Settings& s, const Argument& a) { s.options.labels.scores = a.value; }},
      }};
  return group;
}

}  // namespace trtdyno::cli
