#pragma once

#include "data/images/image.hpp"
#include "trtdyno/result/preprocessing.hpp"

namespace trtdyno::data {

/// Along one axis: `source` is resized to `resized` pixels, of which the output shows `size`, from
/// `offset` on. What falls outside them is padding.
struct AxisPlacement {
  Span source;
  std::int64_t resized = 0;
  std::int64_t offset = 0;
  int size = 0;
};

struct Placement {
  AxisPlacement x;
  AxisPlacement y;
  bool mirrored = false;
};

/// Where an image's pixels go. `index` is its place in the set, from which a random crop is drawn.
Placement place(const Preprocessing& how, int width, int height, std::size_t index);

}  // namespace trtdyno::data
