#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/bytes.hpp"

namespace trtdyno::data {

/// An image with more is refused before it is decoded.
inline constexpr std::int64_t kMostPixels = 128'000'000;
/// Red, green, blue and one unused byte.
inline constexpr std::size_t kPixelBytes = 4;

/// A run of rows or of columns.
struct Span {
  int start = 0;
  int size = 0;

  int end() const { return start + size; }
};

struct Box {
  Span x;
  Span y;
};

/// Some part of an image. Its memory is reused from one image to the next.
struct Image {
  int width = 0;  ///< Of the whole image.
  int height = 0;
  Box held;
  std::vector<std::uint8_t> pixels;

  void hold(const Box& box) {
    held = box;
    // Vector code reads pixels in pairs.
    pixels.resize(stride() * static_cast<std::size_t>(box.y.size) + kPixelBytes);
  }
  std::size_t stride() const { return static_cast<std::size_t>(held.x.size) * kPixelBytes; }
  std::size_t offset(int x, int y) const {
    return static_cast<std::size_t>(y - held.y.start) * stride() +
           static_cast<std::size_t>(x - held.x.start) * kPixelBytes;
  }
  std::uint8_t* at(int x, int y) { return &pixels[offset(x, y)]; }
  const std::uint8_t* at(int x, int y) const { return &pixels[offset(x, y)]; }
};

/// Gives the part that is needed of an image of this width and height. It is called once.
using ChooseBox = std::function<Box(int width, int height)>;

/// "JPEG", "PNG", "GIF", "BMP", "TIFF" or "WebP", from a file's first 16 bytes; else empty.
std::string image_format(ByteView start);

/// Decodes at least the chosen part of a JPEG or a PNG, as Pillow would convert it to RGB.
/// Rejects any other file, a damaged one and one that is too large, with just the reason.
void decode_image(ByteView file, bool turn_by_exif, const ChooseBox& choose, Image& image);

}  // namespace trtdyno::data
