#include "data/images/image_input.hpp"

#include <cmath>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "data/dimension_roles.hpp"
#include "data/shape_solver.hpp"

namespace trtdyno::data {
namespace {

constexpr std::int64_t kLongestSide = 16384;

bool counts_channels(std::int64_t extent) { return extent == 1 || extent == 3; }

bool could_take_images(const Port& input) {
  const std::size_t rank = input.shape.size();
  if ((rank != 3 && rank != 4) || is_mask(input)) return false;
  if (!is_floating(input.dtype) && input.dtype != DType::uint8 && input.dtype != DType::int8)
    return false;
  const std::int64_t first = input.shape[rank - 3];
  if (rank == 3) return first == 3 || input.shape.back() == 3;
  return counts_channels(first) || counts_channels(input.shape.back()) || first < 0;
}

std::string layout_of(const Port& input, const std::string& given) {
  const std::int64_t first = input.shape[input.shape.size() - 3];
  const std::int64_t last = input.shape.back();
  if (given.empty())
    return counts_channels(last) && first != 3 && (last == 3 || first != 1) ? "nhwc" : "nchw";
  require_choice("--layout", given, {"nchw", "nhwc"});
  if (const std::int64_t channels = given == "nhwc" ? last : first;
      channels >= 0 && !counts_channels(channels))
    reject("--layout {}: the input {} is {}; leave the option out", given, quote(input.name),
           format_port_type(input));
  return given;
}

void settle_size(Preprocessing& how, const ImageOptions& options, const Port& input,
                 std::span<std::int64_t> extents) {
  const Shape usual = how.size;
  if (!options.size.empty() && options.size.size() != 2)
    reject("--image-size: expected a height and a width, such as 224x224");
  for (std::size_t axis = 0; axis < 2; ++axis) {
    std::int64_t& extent = extents[axis];
    if (!options.size.empty() && extent >= 0 && extent != options.size[axis]) {
      reject("--image-size {}: the input {} is {}; leave the option out",
             format_shape(options.size), quote(input.name), format_port_type(input));
    }
    if (extent < 0 && options.size.empty() && usual.size() != 2)
      reject("the input {} is {}, and {} has no usual size; give --image-size, such as 640x640",
             quote(input.name), format_port_type(input), printable(how.name));
    if (extent < 0) extent = options.size.empty() ? usual[axis] : options.size[axis];
  }
  how.size.assign(extents.begin(), extents.end());
}

void settle_resize(Preprocessing& how, const ImageOptions& options, const Shape& usual) {
  // The crop keeps its share of the image.
  for (std::size_t axis = 0; axis < how.resize.size() && usual.size() == 2; ++axis) {
    const std::int64_t side = how.resize.size() == 1 ? std::ranges::max(how.size) : how.size[axis];
    const std::int64_t was = how.resize.size() == 1 ? std::ranges::max(usual) : usual[axis];
    how.resize[axis] =
        std::min(how.resize[axis], kLongestSide + 1) * side / std::max<std::int64_t>(was, 1);
  }
  if (options.resize && how.fit != "center-crop")
    reject("--resize applies before a centre crop, and {} has none; use --image-size",
           printable(how.name));
  if (options.resize) how.resize = {*options.resize};
  for (const Shape& sides : {how.size, how.resize}) {
    if (std::ranges::any_of(sides,
                            [](std::int64_t side) { return side < 1 || side > kLongestSide; }))
      reject("an image's sides must be 1 to {} pixels, not {}; check --image-size and --resize",
             kLongestSide, format_shape(sides));
  }
}

/// Returns whether each image keeps a size of its own, which the input then leaves free.
bool settle_own_size(Preprocessing& how, const ImageOptions& options, const Port& input,
                     const Reporter& reporter) {
  if (how.fit != "own-size") return false;
  if (options.resize)
    reject("--resize applies before a centre crop, and {} has none", printable(how.name));
  if (std::ranges::any_of(how.resize,
                          [](std::int64_t side) { return side < 0 || side > kLongestSide; }))
    reject("an image's sides must be 1 to {} pixels, not {}", kLongestSide,
           format_shape(how.resize));
  if (options.size.empty() && size_taken(input, options).empty()) {
    how.size.clear();
    return true;
  }
  if (how.resize.empty()) {
    reporter.note("images-cropped",
                  "the input has one size, so images of another are cropped or padded to it");
    return false;
  }
  reporter.warn(
      "images-stretched",
      "the model's processor gives each image its own size; they are stretched to one instead");
  how.fit = "stretch";
  how.resize.clear();
  return false;
}

void settle_channels(Preprocessing& how, const ImageOptions& options, std::int64_t count) {
  if (!options.channels.empty()) {
    require_choice("--channels", options.channels, {"rgb", "bgr"});
    if (count == 1) reject("--channels: the model takes grey images; leave the option out");
    // The preset's values stay with their colours.
    if (options.channels != (how.channels.empty() ? "rgb" : how.channels)) {
      std::ranges::reverse(how.mean);
      std::ranges::reverse(how.deviation);
    }
    how.channels = options.channels;
  }
  if (how.channels.empty() || how.channels == "grey") how.channels = "rgb";
  if (count == 1) how.channels = "grey";
}

void set_for_each_channel(std::vector<double>& values, const std::vector<double>& given,
                          const char* option, std::size_t channels) {
  if (!given.empty()) values = given;
  if (values.size() == 1) values.assign(channels, double{values.front()});
  if (values.size() != channels ||
      !std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    reject("the model takes {}; give {} with one number, or one for each",
           plural(channels, "channel"), option);
}

void settle_values(Preprocessing& how, const ImageOptions& options, DType dtype) {
  // An 8-bit input takes the levels themselves, and the model normalises them.
  if (!is_floating(dtype)) {
    how.pixel_max = 255;
    how.mean = {dtype == DType::int8 ? 128.0 : 0.0};
    how.deviation = {1};
  }
  const bool rescaled = options.pixel_max && *options.pixel_max != how.pixel_max;
  const auto all_are = [](const std::vector<double>& values, double value) {
    return std::ranges::count(values, value) == std::ssize(values);
  };
  if (rescaled && ((options.mean.empty() && !all_are(how.mean, 0)) ||
                   (options.deviation.empty() && !all_are(how.deviation, 1))))
    reject("--pixel-max changes the unit of {}'s mean and deviation; give --mean and --std too",
           printable(how.name));
  how.pixel_max = options.pixel_max.value_or(how.pixel_max);
  if (!std::isfinite(how.pixel_max) || how.pixel_max <= 0)
    reject("--pixel-max: expected a number above 0, such as 1 or 255");
  const std::size_t channels = how.channels == "grey" ? 1 : 3;
  set_for_each_channel(how.mean, options.mean, "--mean", channels);
  set_for_each_channel(how.deviation, options.deviation, "--std", channels);
  if (std::ranges::min(how.deviation) <= 0) reject("--std: expected numbers above 0");
  if (std::ranges::max(how.mean) > how.pixel_max)
    reject("the mean {:g} is above white, which is {:g}; for levels up to 255, add --pixel-max 255",
           std::ranges::max(how.mean), how.pixel_max);
}

}  // namespace

Shape size_taken(const Port& input, const ImageOptions& options) {
  const auto sides =
      std::span(input.shape).last(3).subspan(layout_of(input, options.layout) == "nchw" ? 1 : 0, 2);
  return std::ranges::min(sides) < 0 ? Shape() : Shape(sides.begin(), sides.end());
}

bool accompanies_image(const Port& input) {
  return (input.name == "pixel_mask" && input.shape.size() == 3) ||
         (input.name == "orig_target_sizes" && input.shape.size() == 2);
}

Shape companion_shape(const Port& input, const Shape& size) {
  if (input.shape.size() == 2) return {2};
  return {input.shape[1] < 0 ? size[0] : input.shape[1],
          input.shape[2] < 0 ? size[1] : input.shape[2]};
}

Tensor companion_of(const Port& input, const Geometry& geometry) {
  Tensor row(input.dtype, companion_shape(input, {geometry.input_height, geometry.input_width}));
  if (input.shape.size() == 2) {
    row.set(0, static_cast<double>(geometry.input_width));
    row.set(1, static_cast<double>(geometry.input_height));
    return row;
  }
  for (std::size_t at = 0; at < row.size(); ++at) row.set(at, 1);
  return row;
}

const Port& find_image_input(const std::vector<Port>& inputs) {
  const auto count = std::ranges::count_if(inputs, could_take_images);
  if (count != 1) {
    reject(
        "images need a model with one input for them, and this has {}; give the inputs as arrays "
        "in a .npz file. They are:{}",
        count, list_inputs(inputs));
  }
  return *std::ranges::find_if(inputs, could_take_images);
}

Preprocessing settle_preprocessing(Preprocessing base, const ImageOptions& options, Port& input,
                                   const Reporter& reporter) {
  base.layout = layout_of(input, options.layout.empty() ? base.layout : options.layout);
  const bool planar = base.layout == "nchw";
  const std::span<std::int64_t> extents = std::span(input.shape).last(3);
  const Shape usual = base.size;
  if (!settle_own_size(base, options, input, reporter)) {
    settle_size(base, options, Port(input), extents.subspan(planar ? 1 : 0, 2));
    settle_resize(base, options, usual);
  }
  std::int64_t& channels = planar ? extents.front() : extents.back();
  if (channels < 0) channels = 3;
  if (!counts_channels(channels))
    reject("images have 1 or 3 channels, and the input {} is {}; check --shape", quote(input.name),
           format_port_type(input));
  settle_channels(base, options, channels);
  settle_values(base, options, input.dtype);
  if (!options.filter.empty()) base.filter = options.filter;
  require_choice("--filter", base.filter, {"bilinear", "bicubic", "opencv-linear", "opencv-exact"});
  base.exif |= options.exif;
  return base;
}

}  // namespace trtdyno::data
