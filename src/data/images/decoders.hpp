#pragma once

#include "data/images/image.hpp"

namespace trtdyno::data {

/// What comes before the TIFF structure in a JPEG's segment.
inline constexpr std::string_view kExifMark{"Exif\0\0", 6};

/// Hears what the header says, before any pixel is decoded, and may throw. `exif` is the TIFF
/// structure, if there is one.
using OnHeader = std::function<Box(std::int64_t width, std::int64_t height, ByteView exif)>;

void decode_jpeg(ByteView file, const OnHeader& on_header, Image& image);
void decode_png(ByteView file, const OnHeader& on_header, Image& image);
/// BMP, TIFF and WebP. It hears of the header only once they are decoded.
void decode_other(ByteView file, const OnHeader& on_header, Image& image);

void require_few_pixels(std::int64_t width, std::int64_t height);
/// Empty for any other file.
ByteView exif_in_webp(ByteView file);

}  // namespace trtdyno::data
