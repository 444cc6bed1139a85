// BMP, TIFF and WebP in, and every format out, through Leptonica.
#include <leptonica/allheaders.h>
#include <tiffio.h>

#include <map>

#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/owned.hpp"
#include "core/text.hpp"
#include "data/images/decoders.hpp"

namespace trtdyno::data {
namespace {

void destroy_pix(Pix* pix) { pixDestroy(&pix); }
using OwnedPix = Owned<Pix, destroy_pix>;

/// Leptonica returns a TIFF even if some of its pixels could not be read. Only libtiff tells.
bool& tiff_failed() {
  thread_local bool failed = false;
  return failed;
}

void on_tiff_error(thandle_t /*file*/, const char* /*function*/, const char* /*format*/,
                   va_list /*values*/) {
  tiff_failed() = true;
}

void silence_leptonica() {
  [[maybe_unused]] static const auto handler = TIFFSetErrorHandlerExt(on_tiff_error);
  [[maybe_unused]] static const int before = setMsgSeverity(L_SEVERITY_NONE);
}

const std::map<std::string, int>& formats_by_extension() {
  static const std::map<std::string, int> formats{
      {".png", IFF_PNG}, {".jpg", IFF_JFIF_JPEG}, {".jpeg", IFF_JFIF_JPEG},
      {".bmp", IFF_BMP}, {".tif", IFF_TIFF_ZIP},  {".tiff", IFF_TIFF_ZIP}};
  return formats;
}

OwnedPix pix_of(const Image& image) {
  OwnedPix pix(pixCreate(image.width, image.height, 32));
  if (!pix) throw std::bad_alloc();
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      const std::uint8_t* const pixel = image.at(x, y);
      pixSetRGBPixel(pix.get(), x, y, pixel[0], pixel[1], pixel[2]);
    }
  }
  return pix;
}

std::string encode_pix(Pix* pix, int format) {
  l_uint8* bytes = nullptr;
  std::size_t size = 0;
  const bool failed = pixWriteMem(&bytes, &size, pix, format) != 0;
  const Owned<l_uint8, lept_free> owner(bytes);
  if (failed) fail("the image could not be encoded");
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace

void decode_other(ByteView file, const OnHeader& on_header, Image& image) {
  silence_leptonica();
  const auto* const bytes = reinterpret_cast<const l_uint8*>(file.data());
  const std::string format = image_format(file);
  int width = 0;
  int height = 0;
  if (pixReadHeaderMem(bytes, file.size(), nullptr, &width, &height, nullptr, nullptr, nullptr) ==
      0)
    require_few_pixels(width, height);
  tiff_failed() = false;
  const OwnedPix stored(pixReadMem(bytes, file.size()));
  const OwnedPix pix(stored ? pixConvertTo32(stored.get()) : nullptr);
  if (!pix || tiff_failed())
    reject("it is a damaged {}, or a rare kind of one; convert it to PNG", format);

  on_header(pixGetWidth(pix.get()), pixGetHeight(pix.get()), exif_in_webp(file));
  image.hold({{0, image.width}, {0, image.height}});
  for (int y = 0; y < image.height; ++y) {
    const l_uint32* const row = pixGetData(pix.get()) + std::ptrdiff_t{y} * pixGetWpl(pix.get());
    for (int x = 0; x < image.width; ++x) {
      for (unsigned channel = 0; channel < 3; ++channel)
        image.at(x, y)[channel] = static_cast<std::uint8_t>(row[x] >> (24 - 8 * channel));
    }
  }
}

bool can_encode_image(const fs::path& path) {
  return formats_by_extension().contains(lowercase(path.extension().string()));
}

std::string encode_image(const Image& image, const fs::path& path) {
  silence_leptonica();
  return encode_pix(pix_of(image).get(),
                    formats_by_extension().at(lowercase(path.extension().string())));
}

std::string encode_thumbnail(const Image& image, int longest) {
  silence_leptonica();
  const auto fitted = [&](int side) {
    return std::max(1, static_cast<int>(std::int64_t{side} * longest /
                                        std::max({image.width, image.height, longest})));
  };
  const OwnedPix small(
      pixScaleToSize(pix_of(image).get(), fitted(image.width), fitted(image.height)));
  return encode_pix(small.get(), IFF_JFIF_JPEG);
}

}  // namespace trtdyno::data
