#pragma once

#include <cstdint>
#include <filesystem>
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

/// Decodes at least the chosen part of any of those but a GIF, as Pillow would convert it to RGB.
/// Rejects any other file, a damaged one and one that is too large, with just the reason.
void decode_image(ByteView file, bool turn_by_exif, const ChooseBox& choose, Image& image);
/// All of it.
Image decode_image(ByteView file, bool turn_by_exif);

struct ImageSize {
  int width = 0;
  int height = 0;
};

/// Of a JPEG or a PNG, this reads only the header.
ImageSize image_size(ByteView file, bool turn_by_exif);

/// A class's index for each pixel, row by row.
struct LabelMask {
  ImageSize size;
  std::vector<std::uint16_t> values;
};

/// A PNG's palette indices or grey levels, of any depth. Rejects colours.
LabelMask decode_mask(ByteView file);

/// Whether the path ends in the extension of PNG, JPEG, BMP or TIFF.
bool can_encode_image(const std::filesystem::path& path);
std::string encode_image(const Image& image, const std::filesystem::path& path);
/// A JPEG that is at most `longest` pixels on a side.
std::string encode_thumbnail(const Image& image, int longest);

/// As ITU-R BT.601 has it.
inline std::uint8_t luma_of(const std::uint8_t* pixel) {
  return static_cast<std::uint8_t>((299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) / 1000);
}

}  // namespace trtdyno::data
