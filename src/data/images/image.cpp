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

auto* decoder_for(ByteView file) {
  const std::string format = image_format(file);
  if (format.empty())
    reject("it is {}", file.empty() ? "empty" : "no JPEG, PNG, BMP, TIFF or WebP");
  if (format == "GIF") reject("it is a GIF; convert it to PNG");
  if (format == "JPEG") return decode_jpeg;
  return format == "PNG" ? decode_png : decode_other;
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

void require_few_pixels(std::int64_t width, std::int64_t height) {
  if (width * height > kMostPixels)
    reject("it has {}x{} pixels, past the limit of {}; scale it down", width, height, kMostPixels);
}

ByteView exif_in_webp(ByteView file) {
  if (image_format(file) != "WebP") return {};
  // A chunk has its name and its size, and is padded to an even length.
  for (std::size_t at = 12; at + 8 <= file.size();) {
    const std::size_t size =
        std::min<std::size_t>(read_integer<std::uint32_t>(file, at + 4), file.size() - at - 8);
    const ByteView content = file.subspan(at + 8, size);
    if (as_text(file.subspan(at, 4)) == "EXIF")
      return content.subspan(as_text(content).starts_with(kExifMark) ? kExifMark.size() : 0);
    at += 8 + size + size % 2;
  }
  return {};
}

void decode_image(ByteView file, bool turn_by_exif, const ChooseBox& choose, Image& image) {
  int orientation = 1;
  const auto on_header = [&](std::int64_t width, std::int64_t height, ByteView exif) {
    require_few_pixels(width, height);
    image.width = static_cast<int>(width);
    image.height = static_cast<int>(height);
    if (turn_by_exif) orientation = orientation_of(exif);
    return orientation == 1 ? choose(image.width, image.height)
                            : Box{{0, image.width}, {0, image.height}};
  };
  decoder_for(file)(file, on_header, image);
  if (orientation == 1) return;
  image = turned(image, orientation);
  choose(image.width, image.height);
}

Image decode_image(ByteView file, bool turn_by_exif) {
  Image image;
  decode_image(
      file, turn_by_exif, [](int width, int height) { return Box{{0, width}, {0, height}}; },
      image);
  return image;
}

ImageSize image_size(ByteView file, bool turn_by_exif) {
  struct HeaderRead : std::exception {};
  ImageSize size;
  try {
    const auto stop = [&](std::int64_t width, std::int64_t height, ByteView exif) -> Box {
      require_few_pixels(width, height);
      size = {static_cast<int>(width), static_cast<int>(height)};
      if (turn_by_exif && orientation_of(exif) >= 5) std::swap(size.width, size.height);
      throw HeaderRead();
    };
    Image unused;
    decoder_for(file)(file, stop, unused);
  } catch (const HeaderRead&) {  // NOLINT(bugprone-empty-catch): that ends the decoding
  }
  return size;
}

}  // namespace trtdyno::data
