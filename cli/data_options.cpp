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
          {"data", "SOURCE", "Images, .npy or .npz files, Polygraphy .json, or dataset:imagenette",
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
          {"data", "SOURCE", "Time on real samples in turn: images, .npy or .npz files",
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
          {"image-size", "HxW", "The size that the model takes, where it is free", set_size},
          {"resize", "N", "The short side before the centre crop",
           [](Settings& s, const Argument& a) { images(s).resize = to_int(a, 1, kMostInt); }},
          {"filter", "NAME", "bilinear, bicubic or opencv-linear",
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

const OptionGroup& label_options() {
  static const OptionGroup group{
      "Labels",
      {
          {"labels", "FILE", "The model's classes, one a line; or each image's name and label",
           [](Settings& s, const Argument& a) { s.options.labels.list = a.value; }},
          {"class-map", "FILE", "Names with their indices, as JSON or two columns",
           [](Settings& s, const Argument& a) { s.options.labels.class_map = a.value; }},
          {"label-offset", "N",
           "Added to every index: 1 if the model's first class is the background",
           [](Settings& s, const Argument& a) {
             s.options.labels.offset = to_int(a, -1'000'000, 1'000'000);
           }},
          {"scores", "NAME", "The output that holds the classes' scores, where several could",
           [](Settings& s, const Argument& a) { s.options.labels.scores = a.value; }},
      }};
  return group;
}

}  // namespace trtdyno::cli
