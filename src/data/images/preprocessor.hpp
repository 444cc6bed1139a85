#pragma once

#include "data/images/opencv_resize.hpp"
#include "data/images/resize_kernels.hpp"

namespace trtdyno::data {

/// Turns images into one model's input. It keeps scratch memory, so each thread needs its own.
class Preprocessor {
 public:
  Preprocessor(Preprocessing how, DType dtype, ResizeKernels kernels = best_kernels());

  bool turns_by_exif() const { return how_.exif; }

  /// Gets ready for an image, and returns the part of it that write() reads.
  Box plan(int width, int height, std::size_t index);
  /// Keeps the tensor's memory if it has the right type and shape.
  void write(const Image& image, Tensor& tensor);
  /// Of the image that was planned.
  const Geometry& geometry() const { return geometry_; }

 private:
  void make_row(const Image& image, int y);
  void blend_row(const Image& image, std::size_t index, std::uint8_t* out);
  template <class Element>
  void store_row(std::size_t y, Element* out) const;

  Preprocessing how_;
  ResizeKernels kernels_;
  /// Each channel's value for each of the 256 levels, in the input's type.
  Tensor levels_;
  /// For each channel, its byte in a pixel.
  std::vector<std::size_t> sources_;
  Geometry geometry_;
  Taps across_;
  Taps down_;
  /// Takes the place of the taps, for the filter "opencv-exact".
  std::optional<OpenCvResize> exact_;
  bool mirrored_ = false;
  bool down_first_ = false;
  /// What the first pass gives: every row resized across, or one row blended.
  std::vector<std::uint8_t> halfway_;
  std::vector<std::uint8_t> row_;
};

}  // namespace trtdyno::data
