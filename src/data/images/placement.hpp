#pragma once

#include "data/images/image.hpp"
#include "trtdyno/options/task.hpp"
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

/// The height and the width that the fit "own-size" gives an image, where no size is set.
Shape own_size(const Preprocessing& how, int width, int height);

/// Of an image of this size. It does not tell of mirroring.
Geometry geometry_of(const Placement& placed, int width, int height);

}  // namespace trtdyno::data
