#include <png.h>

#include <cstring>
#include <new>

#include "core/fail.hpp"
#include "data/images/decoders.hpp"
#include "data/images/long_jump.hpp"

namespace trtdyno::data {
namespace {

[[noreturn]] void on_error(png_structp png, png_const_charp cause) {
  static_cast<LongJump*>(png_get_error_ptr(png))->leave(cause);
}

/// Warnings are about chunks that do not change the pixels, such as colour profiles.
void on_warning(png_structp /*png*/, png_const_charp /*cause*/) {}

void on_read(png_structp png, png_bytep target, std::size_t size) {
  ByteView& rest = *static_cast<ByteView*>(png_get_io_ptr(png));
  if (size > rest.size()) png_error(png, "it is cut short");
  std::memcpy(target, rest.data(), size);
  rest = rest.subspan(size);
}

class PngReader {
 public:
  explicit PngReader(ByteView file) : rest_(file) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Box read_header(const OnHeader& on_header) {
    if (info_ == nullptr) throw std::bad_alloc();
    png_bytep exif = nullptr;
    png_uint_32 exif_size = 0;
    jump_.guard([&] {
      png_set_read_fn(png_, &rest_, on_read);
      png_read_info(png_, info_);
      png_get_eXIf_1(png_, info_, &exif_size, &exif);
    });
    return on_header(png_get_image_width(png_, info_), png_get_image_height(png_, info_),
                     std::as_bytes(std::span(exif, exif_size)));
  }

  void read_rows(const Span& wanted, Image& image) {
    image.hold({{0, image.width}, wanted});
    jump_.guard([&] {
      // Alpha lands in the unused byte, and so is dropped.
      png_set_expand(png_);
      png_set_strip_16(png_);
      png_set_gray_to_rgb(png_);
      png_set_filler(png_, 0xFF, PNG_FILLER_AFTER);
      const int passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
      if (png_get_rowbytes(png_, info_) != image.stride())
        png_error(png_, "its pixels are unusual");
      for (int pass = 0; pass < passes; ++pass) {
        for (int y = 0; y < image.height; ++y)
          png_read_row(png_, y >= wanted.start && y < wanted.end() ? image.at(0, y) : nullptr,
                       nullptr);
      }
    });
  }

  void read_indices(LabelMask& mask) {
    const auto width = static_cast<std::size_t>(mask.size.width);
    std::vector<png_byte> bytes(width * static_cast<std::size_t>(mask.size.height) *
                                png_get_channels(png_, info_) *
                                (png_get_bit_depth(png_, info_) == 16 ? 2 : 1));
    const std::size_t stride = bytes.size() / static_cast<std::size_t>(mask.size.height);
    jump_.guard([&] {
      png_set_packing(png_);
      const int passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
      for (int pass = 0; pass < passes; ++pass) {
        for (std::size_t at = 0; at < bytes.size(); at += stride)
          png_read_row(png_, &bytes[at], nullptr);
      }
    });
    const std::size_t depth = png_get_bit_depth(png_, info_) == 16 ? 2 : 1;
    const bool has_colours = png_get_channels(png_, info_) >= 3;
    const auto value = [&](std::size_t at) {
      return static_cast<std::uint16_t>(depth == 2 ? 256 * bytes[at] + bytes[at + 1] : bytes[at]);
    };
    for (std::size_t at = 0; at < bytes.size(); at += stride / width) {
      if (has_colours && (value(at) != value(at + depth) || value(at) != value(at + 2 * depth)))
        reject("it has colours, and no palette; save each pixel's class as a grey level");
      mask.values.push_back(value(at));
    }
  }

 private:
  ByteView rest_;
  LongJump jump_{"PNG"};
  png_structp png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, &jump_, on_error, on_warning);
  png_infop info_ = png_create_info_struct(png_);
};

}  // namespace

void decode_png(ByteView file, const OnHeader& on_header, Image& image) {
  PngReader reader(file);
  reader.read_rows(reader.read_header(on_header).y, image);
}

LabelMask decode_mask(ByteView file) {
  if (image_format(file) != "PNG") reject("it is no PNG");
  PngReader reader(file);
  LabelMask mask;
  reader.read_header([&](std::int64_t width, std::int64_t height, ByteView /*exif*/) {
    require_few_pixels(width, height);
    mask.size = {static_cast<int>(width), static_cast<int>(height)};
    return Box{};
  });
  reader.read_indices(mask);
  return mask;
}

}  // namespace trtdyno::data
