#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/tensor.hpp"

namespace trtdyno {

/// How images became inputs: (pixel * pixel_max / 255 - mean) / deviation, after `fit`.
struct Preprocessing {
  std::string name;  ///< A preset, or where it was read.
  /// "center-crop", "crop-resize", "random-crop", "letterbox", "top-left", "stretch" or "own-size".
  std::string fit;
  Shape size;  ///< The height and the width; empty where each image has its own.
  /// Before a centre crop: the short side, or the height and the width. For "crop-resize": what
  /// `size` is a share of. For "own-size": the short side and the most for the long one, each 0 for
  /// any, and perhaps a number that both are cut to a multiple of.
  Shape resize;
  /// An odd margin gives its extra pixel to the far side. Otherwise halves round to even.
  bool crop_rounds_down = false;
  std::string filter;
  double pixel_max = 1;
  std::vector<double> mean;
  std::vector<double> deviation;
  std::string channels;  ///< "rgb", "bgr" or "grey".
  std::string layout;
  bool exif = false;
  std::optional<std::uint64_t> seed;  ///< Of a random crop.
};

}  // namespace trtdyno
