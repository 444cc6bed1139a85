#include <cstdio>
// libjpeg's headers need FILE.
#include <jpeglib.h>
// After jpeglib.h, whose settings decide its codes.
#include <jerror.h>

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/owned.hpp"
#include "data/images/decoders.hpp"
#include "data/images/long_jump.hpp"

namespace trtdyno::data {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;
// Colour is interpolated from the neighbours, so the pixels at a cut differ from a whole decode's.
constexpr int kCutMargin = 4;

[[noreturn]] void on_error(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> text{};
  jpeg->err->format_message(jpeg, text.data());
  static_cast<LongJump*>(jpeg->client_data)->leave(text.data());
}

/// libjpeg only warns of missing or impossible data, and paints it grey.
void on_message(j_common_ptr jpeg, int level) {
  const int code = jpeg->err->msg_code;
  if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
                    code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
    on_error(jpeg);
}

ByteView exif_of(const jpeg_decompress_struct& jpeg) {
  for (const auto* marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const ByteView bytes = std::as_bytes(std::span(marker->data, marker->data_length));
    if (as_text(bytes).starts_with(kExifMark)) return bytes.subspan(kExifMark.size());
  }
  return {};
}

/// As Photoshop stores them, the inks are inverted.
void cmyk_to_rgb(std::vector<std::uint8_t>& pixels) {
  for (std::size_t at = 0; at < pixels.size(); at += kPixelBytes) {
    for (std::size_t ink = 0; ink < 3; ++ink)
      pixels[at + ink] = static_cast<std::uint8_t>((pixels[at + ink] * pixels[at + 3] + 127) / 255);
  }
}

Span crop_columns(jpeg_decompress_struct& jpeg, const Span& wanted, int width) {
  auto start = static_cast<JDIMENSION>(std::max(0, wanted.start - kCutMargin));
  JDIMENSION size = static_cast<JDIMENSION>(std::min(width, wanted.end() + kCutMargin)) - start;
  jpeg_crop_scanline(&jpeg, &start, &size);
  return {static_cast<int>(start), static_cast<int>(size)};
}

void read_rows(jpeg_decompress_struct& jpeg, Image& image) {
  const Box& box = image.held;
  jpeg_skip_scanlines(&jpeg, static_cast<JDIMENSION>(box.y.start));
  for (int y = box.y.start; y < box.y.end(); ++y) {
    JSAMPROW row = image.at(box.x.start, y);
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  // Skipping to the very end would not read the rest, and so miss that the file is cut short.
  if (box.y.end() + 1 < image.height)
    jpeg_skip_scanlines(&jpeg, static_cast<JDIMENSION>(image.height - box.y.end() - 1));
}

}  // namespace

void decode_jpeg(ByteView file, const OnHeader& on_header, Image& image) {
  LongJump jump("JPEG");
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{.err = jpeg_std_error(&errors), .client_data = &jump};
  errors.error_exit = on_error;
  errors.emit_message = on_message;
  const Owned<jpeg_decompress_struct, jpeg_destroy_decompress> owner(&jpeg);
  jump.guard([&] {
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_save_markers(&jpeg, kExifMarker, 0xFFFF);
    jpeg_read_header(&jpeg, TRUE);
  });
  const Box wanted = on_header(jpeg.image_width, jpeg.image_height, exif_of(jpeg));
  const bool inks = jpeg.num_components == 4;
  jpeg.out_color_space = inks ? JCS_CMYK : JCS_EXT_RGBX;
  jump.guard([&] {
    jpeg_start_decompress(&jpeg);
    image.hold({crop_columns(jpeg, wanted.x, image.width), wanted.y});
    read_rows(jpeg, image);
  });
  if (inks) cmyk_to_rgb(image.pixels);
}

}  // namespace trtdyno::data
