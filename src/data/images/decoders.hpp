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

}  // namespace trtdyno::data
