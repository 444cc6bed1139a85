#pragma once

#include <array>

#include "data/images/placement.hpp"

namespace trtdyno::data {

/// OpenCV's INTER_LINEAR on 8 bits, with its own rounding. A detector's AP can move by half a point
/// with pixels that are one level off.
class OpenCvResize {
 public:
  OpenCvResize(const Placement& placed, Span columns);

  /// The pixels of `columns` in a row of the output. Rows are quickest in order.
  void write_row(const Image& image, int y, std::uint8_t* out);

 private:
  /// Two neighbours, with weights of 11 fractional bits.
  struct Pair {
    std::array<int, 2> places;
    std::array<std::int16_t, 2> weights;
  };

  static Pair pair_for(const AxisPlacement& axis, int pixel);
  void resize_across(const Image& image, int y, std::vector<std::int16_t>& row) const;

  AxisPlacement down_;
  bool keeps_width_;
  std::vector<Pair> across_;
  /// The last two rows of the source, resized across, and which they are.
  std::array<std::vector<std::int16_t>, 2> rows_;
  std::array<int, 2> held_{-1, -1};
};

}  // namespace trtdyno::data
