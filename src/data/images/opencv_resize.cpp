#include "data/images/opencv_resize.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace trtdyno::data {

OpenCvResize::OpenCvResize(const Placement& placed, Span columns)
    : down_(placed.y), keeps_width_(placed.x.resized == placed.x.source.size && columns.size > 0) {
  for (int x = columns.start; x < columns.end(); ++x) {
    Pair& pair = across_.emplace_back(pair_for(placed.x, x));
    if (pair.places[0] == pair.places[1]) pair.weights = {2048, 0};
  }
}

OpenCvResize::Pair OpenCvResize::pair_for(const AxisPlacement& axis, int pixel) {
  const double scale = 1 / (static_cast<double>(axis.resized) / axis.source.size);
  const auto place =
      static_cast<float>((static_cast<double>(pixel + axis.offset) + 0.5) * scale - 0.5);
  const float share = place - std::floor(place);
  const auto within = [&](int step) {
    return axis.source.start +
           std::clamp(static_cast<int>(std::floor(place)) + step, 0, axis.source.size - 1);
  };
  const auto fixed = [](float weight) {
    return static_cast<std::int16_t>(std::lrint(weight * 2048));
  };
  return {{within(0), within(1)}, {fixed(1 - share), fixed(share)}};
}

void OpenCvResize::resize_across(const Image& image, int y, std::vector<std::int16_t>& row) const {
  row.resize(across_.size() * kPixelBytes);
  const std::uint8_t* const start = image.at(image.held.x.start, y);
  const auto at = [&, first = image.held.x.start](int x) {
    return start + static_cast<std::size_t>(x - first) * kPixelBytes;
  };
  if (keeps_width_) {
    // The weight of 2048, less the four bits that are dropped.
    std::transform(at(across_.front().places[0]), at(across_.back().places[0] + 1), row.begin(),
                   [](std::uint8_t level) { return static_cast<std::int16_t>(level * 128); });
    return;
  }
  std::int16_t* out = row.data();
  for (const auto [places, weights] : across_) {
    const std::uint8_t* const left = at(places[0]);
    const std::uint8_t* const right = at(places[1]);
    for (std::size_t channel = 0; channel < kPixelBytes; ++channel)
      *out++ = static_cast<std::int16_t>(
          static_cast<unsigned>(left[channel] * weights[0] + right[channel] * weights[1]) >> 4U);
  }
}

void OpenCvResize::write_row(const Image& image, int y, std::uint8_t* out) {
  const auto [places, weights] = pair_for(down_, y);
  if (held_[1] == places[0]) {
    std::swap(rows_[0], rows_[1]);
    std::swap(held_[0], held_[1]);
  }
  for (std::size_t at = 0; at < rows_.size(); ++at) {
    if (std::exchange(held_.at(at), places.at(at)) != places.at(at))
      resize_across(image, places.at(at), rows_.at(at));
  }
  const auto part = [](std::int16_t value, std::int16_t weight) {
    return static_cast<std::uint16_t>(static_cast<unsigned>(value * weight) >> 16U);
  };
  std::transform(
      rows_[0].begin(), rows_[0].end(), rows_[1].begin(), out,
      [&, both = weights](std::int16_t upper, std::int16_t lower) {
        return static_cast<std::uint8_t>((part(upper, both[0]) + part(lower, both[1]) + 2) / 4);
      });
}

}  // namespace trtdyno::data
