#include "tasks/class_map.hpp"

#include <algorithm>
#include <cmath>

#include "core/cast.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace trtdyno::tasks {
namespace {

/// Two neighbours among `size` pixels, and the share of the second.
struct Between {
  std::size_t first;
  std::size_t second;
  float share;
};

/// `place` counts from the edge, so that the first pixel's centre is at a half.
Between between(double place, std::size_t size, bool nearest) {
  const double from =
      std::clamp(nearest ? std::floor(place) : place - 0.5, 0.0, static_cast<double>(size - 1));
  const auto first = static_cast<std::size_t>(from);
  return {first, std::min(first + 1, size - 1), static_cast<float>(from - std::floor(from))};
}

}  // namespace

ClassMap::ClassMap(const Tensor& output, std::size_t row, bool planar, bool was_floating) {
  Shape shape = output.shape();
  const bool has_no_channels = shape.size() == 3;
  if (has_no_channels) shape.insert(shape.begin() + 1, 1);
  if (shape.size() != 4 || std::cmp_less_equal(shape[0], row) || output.size() == 0)
    reject("the output is {}, which is no map of classes for each image; check --scores",
           format_shape(output.shape()));
  if (shape[1] == 1 || shape[3] == 1) planar = shape[1] == 1;
  channels_ = static_cast<std::size_t>(shape[planar ? 1 : 3]);
  height_ = static_cast<std::size_t>(shape[planar ? 2 : 1]);
  width_ = static_cast<std::size_t>(shape[planar ? 3 : 2]);

  const std::size_t pixels = height_ * width_;
  const auto own = floats_in(output).subspan(row * channels_ * pixels, channels_ * pixels);
  values_.assign(own.begin(), own.end());
  for (std::size_t at = 0; planar && channels_ > 1 && at < own.size(); ++at)
    values_[at % pixels * channels_ + at / pixels] = own[at];
  if (channels_ > 1) return;
  holds_indices_ = !was_floating || std::ranges::all_of(own, [](float value) {
    return value >= 0 && value == std::floor(value);
  });
  if (std::ranges::all_of(own, [](float value) { return value >= 0 && value <= 1; }))
    threshold_ = 0.5;
}

bool ClassMap::is_finite() const {
  return std::ranges::all_of(values_, [](float value) { return std::isfinite(value); });
}

std::int32_t ClassMap::best_between(const std::vector<float>& line, double x) const {
  const auto [first, second, share] = between(x, width_, holds_indices_);
  if (holds_indices_) return static_cast<std::int32_t>(std::clamp(line[first], -1.0F, 1e6F));
  std::int32_t best = 0;
  float most = -INFINITY;
  for (std::size_t channel = 0; channel < channels_; ++channel) {
    const float score = (1 - share) * line[first * channels_ + channel] +
                        share * line[second * channels_ + channel];
    if (score > most) best = static_cast<std::int32_t>(channel);
    most = std::max(most, score);
  }
  return channels_ == 1 ? static_cast<std::int32_t>(most > threshold_) : best;
}

std::vector<std::int32_t> ClassMap::classes_along(const Geometry& geometry, std::int64_t y) const {
  const auto in_output = [](std::int64_t pixel, double scale, double offset, std::size_t size,
                            std::int64_t input) {
    return ((static_cast<double>(pixel) + 0.5) * scale + offset) * static_cast<double>(size) /
           static_cast<double>(input);
  };
  const auto [first, second, share] =
      between(in_output(y, geometry.scale_y, geometry.offset_y, height_, geometry.input_height),
              height_, holds_indices_);
  std::vector<float> line(width_ * channels_);
  for (std::size_t at = 0; at < line.size(); ++at)
    line[at] = (1 - share) * values_[first * line.size() + at] +
               share * values_[second * line.size() + at];
  std::vector<std::int32_t> classes;
  for (std::int64_t x = 0; x < geometry.width; ++x)
    classes.push_back(best_between(
        line, in_output(x, geometry.scale_x, geometry.offset_x, width_, geometry.input_width)));
  return classes;
}

}  // namespace trtdyno::tasks
