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
  std::string fit;   ///< "center-crop", "random-crop", "letterbox" or "stretch".
  Shape size;        ///< The height and the width.
  /// Before a centre crop: the short side, or the height and the width.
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
