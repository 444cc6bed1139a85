#include "data/images/output_image.hpp"

#include <cmath>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace trtdyno::data {
namespace {

bool is_planar(const Shape& shape, const Preprocessing& how) {
  const auto counts = [](std::int64_t extent) { return extent == 1 || extent == 3; };
  const bool fits = shape.size() == 3 || shape.size() == 4;
  const bool first = fits && counts(shape[shape.size() - 3]);
  const bool last = fits && counts(shape.back());
  if (!first && !last)
    reject(
        "the output is {}, which is no image of 1 or 3 channels; is this a model from image to "
        "image?",
        format_shape(shape));
  return first && (!last || how.layout != "nhwc");
}

}  // namespace

std::size_t channels_in(const Tensor& output, const Preprocessing& how) {
  const Shape& shape = output.shape();
  return static_cast<std::size_t>(is_planar(shape, how) ? shape[shape.size() - 3] : shape.back());
}

std::optional<Image> image_in(const Tensor& output, std::size_t row, const Preprocessing& how) {
  const bool planar = is_planar(output.shape(), how);
  const std::size_t channels = channels_in(output, how);
  const auto sides = std::span(output.shape()).last(3).subspan(planar ? 1 : 0, 2);
  Image image{static_cast<int>(sides[1]), static_cast<int>(sides[0])};
  image.hold({{0, image.width}, {0, image.height}});
  const auto pixels = static_cast<std::size_t>(sides[0] * sides[1]);
  if ((row + 1) * channels * pixels > output.size())
    reject("the output is {}, which has no image for each of the batch; give --batch 1",
           format_shape(output.shape()));

  for (std::size_t colour = 0; colour < 3; ++colour) {
    const std::size_t channel = std::min(how.channels == "bgr" ? 2 - colour : colour, channels - 1);
    const std::size_t own = std::min(channel, how.mean.size() - 1);
    for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
      double level = output.get(row * channels * pixels +
                                (planar ? channel * pixels + pixel : pixel * channels + channel));
      if (output.dtype() != DType::uint8)
        level = (level * how.deviation[own] + how.mean[own]) * 255 / how.pixel_max;
      if (std::isnan(level)) return std::nullopt;
      image.pixels[pixel * kPixelBytes + colour] =
          static_cast<std::uint8_t>(std::nearbyint(std::clamp(level, 0.0, 255.0)));
    }
  }
  return image;
}

}  // namespace trtdyno::data
