#pragma once

#include <string>
#include <vector>

#include "data/images/placement.hpp"

namespace trtdyno::data {

/// Weights have this many fractional bits. With Pillow's number, the pixels are Pillow's.
inline constexpr int kWeightBits = 22;

/// A resize along one axis. Each output pixel is a weighted sum of `width` neighbouring pixels.
struct Taps {
  Span covered;  ///< The output's pixels that are no padding.
  Span read;     ///< The source's pixels that they need.
  std::size_t width = 0;
  std::vector<int> starts;  ///< From `read.start`, one for each covered pixel.
  std::vector<std::int32_t> weights;
};

/// `filter` is as in Preprocessing.
Taps make_taps(const AxisPlacement& axis, const std::string& filter);

}  // namespace trtdyno::data
