#include "data/images/image.hpp"

#include <libexif/exif-data.h>

#include <algorithm>

#include "core/fail.hpp"
#include "core/owned.hpp"
#include "data/images/decoders.hpp"

namespace trtdyno::data {
namespace {

using namespace std::string_view_literals;

/// From 1, which is upright, to 8.
int orientation_of(ByteView tiff) {
  const std::string segment = std::string(kExifMark).append(as_text(tiff));
  const Owned<ExifData, exif_data_unref> exif(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(segment.data()),
                              static_cast<unsigned>(segment.size())));
  if (!exif) throw std::bad_alloc();
  const ExifEntry* const entry =
      exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->size < sizeof(ExifShort)) return 1;
  const int value = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return value >= 1 && value <= 8 ? value : 1;
}

Image turned(const Image& stored, int orientation) {
  const bool swaps = orientation >= 5;
  const bool mirrors_x = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool mirrors_y =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image upright{swaps ? stored.height : stored.width, swaps ? stored.width : stored.height};
  upright.hold({{0, upright.width}, {0, upright.height}});
  for (int y = 0; y < stored.height; ++y) {
    for (int x = 0; x < stored.width; ++x) {
      const int across = mirrors_x ? stored.width - 1 - x : x;
      const int down = mirrors_y ? stored.height - 1 - y : y;
      std::copy_n(stored.at(x, y), kPixelBytes,
                  swaps ? upright.at(down, across) : upright.at(across, down));
    }
  }
  return upright;
}

}  // namespace

std::string image_format(ByteView start) {
  const std::string_view text = as_text(start);
  if (text.starts_with("\xFF\xD8\xFF")) return "JPEG";
  if (text.starts_with("\x89PNG")) return "PNG";
  if (text.starts_with("GIF87a") || text.starts_with("GIF89a")) return "GIF";
  if (text.starts_with("II*\0"sv) || text.starts_with("MM\0*"sv)) return "TIFF";
  if (text.size() < 12) return "";
  if (text.starts_with("BM") && text.substr(6, 4) == "\0\0\0\0"sv) return "BMP";
  return text.starts_with("RIFF") && text.substr(8, 4) == "WEBP" ? "WebP" : "";
}

void decode_image(ByteView file, bool turn_by_exif, const ChooseBox& choose, Image& image) {
  const std::string format = image_format(file);
  if (format.empty()) reject("it is {}", file.empty() ? "empty" : "neither a JPEG nor a PNG");
  if (format != "JPEG" && format != "PNG") reject("it is a {}; convert it to JPEG or PNG", format);
  int orientation = 1;
  const auto on_header = [&](std::int64_t width, std::int64_t height, ByteView exif) {
    if (width * height > kMostPixels)
      reject("it has {}x{} pixels, past the limit of {}; scale it down", width, height,
             kMostPixels);
    image.width = static_cast<int>(width);
    image.height = static_cast<int>(height);
    if (turn_by_exif) orientation = orientation_of(exif);
    return orientation == 1 ? choose(image.width, image.height)
                            : Box{{0, image.width}, {0, image.height}};
  };
  (format == "JPEG" ? decode_jpeg : decode_png)(file, on_header, image);
  if (orientation == 1) return;
  image = turned(image, orientation);
  choose(image.width, image.height);
}

}  // namespace trtdyno::data
