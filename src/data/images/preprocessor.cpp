#include "data/images/preprocessor.hpp"

#include <algorithm>
#include <utility>

#include "core/dtype.hpp"
#include "data/images/decoders.hpp"

namespace trtdyno::data {
namespace {

constexpr std::size_t kLevels = 256;
// Ultralytics' grey.
constexpr std::uint8_t kLetterboxLevel = 114;

Tensor make_levels(const Preprocessing& how, DType dtype) {
  Tensor levels(dtype, {std::ssize(how.mean), kLevels});
  for (std::size_t index = 0; index < levels.size(); ++index) {
    const double value = static_cast<double>(index % kLevels) * how.pixel_max / 255;
    levels.set(index, (value - how.mean[index / kLevels]) / how.deviation[index / kLevels]);
  }
  return levels;
}

std::vector<std::size_t> sources_of(const std::string& channels) {
  if (channels == "grey") return {0};
  return channels == "bgr" ? std::vector<std::size_t>{2, 1, 0} : std::vector<std::size_t>{0, 1, 2};
}

/// Replaces red with the luma.
void make_grey(std::vector<std::uint8_t>& row) {
  for (std::size_t at = 0; at < row.size(); at += kPixelBytes) row[at] = luma_of(&row[at]);
}

std::size_t bytes_in(int pixels) { return static_cast<std::size_t>(pixels) * kPixelBytes; }

}  // namespace

Preprocessor::Preprocessor(Preprocessing how, DType dtype, ResizeKernels kernels)
    : how_(std::move(how)),
      kernels_(kernels),
      levels_(make_levels(how_, dtype)),
      sources_(sources_of(how_.channels)) {}

Box Preprocessor::plan(int width, int height, std::size_t index) {
  const Placement placed = place(how_, width, height, index);
  require_few_pixels(placed.x.size, placed.y.size);
  geometry_ = geometry_of(placed, width, height);
  row_.resize(bytes_in(placed.x.size));
  across_ = make_taps(placed.x, how_.filter);
  down_ = make_taps(placed.y, how_.filter);
  mirrored_ = placed.mirrored;
  if (how_.filter == "opencv-exact") {
    exact_.emplace(placed, across_.covered);
    return {placed.x.source, placed.y.source};
  }
  // Pillow 13's choice. The first pass rounds and clips, so the order shows in the pixels.
  const std::int64_t rows_lost = placed.y.source.size - placed.y.resized;
  down_first_ = rows_lost > 0 && rows_lost > 2 * (placed.x.source.size - placed.x.resized);
  return {across_.read, down_.read};
}

void Preprocessor::blend_row(const Image& image, std::size_t index, std::uint8_t* out) {
  const std::size_t stride = bytes_in(across_.covered.size);
  const std::span weights(&down_.weights[index * down_.width], down_.width);
  if (down_first_) {
    kernels_.down(image.at(across_.read.start, down_.read.start + down_.starts[index]),
                  image.stride(), weights, {halfway_.data(), bytes_in(across_.read.size)});
    kernels_.across(halfway_.data(), across_, out);
  } else {
    kernels_.down(&halfway_[static_cast<std::size_t>(down_.starts[index]) * stride], stride,
                  weights, {out, stride});
  }
}

void Preprocessor::make_row(const Image& image, int y) {
  std::ranges::fill(row_, how_.fit == "letterbox" || how_.fit == "top-left" ? kLetterboxLevel : 0);
  if (y < down_.covered.start || y >= down_.covered.end()) return;
  std::uint8_t* const out = &row_[bytes_in(across_.covered.start)];
  if (exact_) {
    exact_->write_row(image, y, out);
  } else {
    blend_row(image, static_cast<std::size_t>(y - down_.covered.start), out);
  }
  if (sources_.size() == 1) make_grey(row_);
  // Reversing the bytes also reverses each pixel's channels, which store_row() allows for.
  if (mirrored_) std::ranges::reverse(row_);
}

template <class Element>
void Preprocessor::store_row(std::size_t y, Element* out) const {
  const std::size_t width = row_.size() / kPixelBytes;
  const auto height = static_cast<std::size_t>(geometry_.input_height);
  const bool planar = how_.layout != "nhwc";
  const std::size_t step = planar ? 1 : sources_.size();
  for (std::size_t channel = 0; channel < sources_.size(); ++channel) {
    const Element* const levels =
        reinterpret_cast<const Element*>(levels_.bytes().data()) + channel * kLevels;
    const std::uint8_t* const from =
        &row_[mirrored_ ? kPixelBytes - 1 - sources_[channel] : sources_[channel]];
    Element* const to =
        out + (planar ? (channel * height + y) * width : y * width * step + channel);

#pragma GCC unroll 8
    for (std::size_t x = 0; x < width; ++x) to[x * step] = levels[from[x * kPixelBytes]];
  }
}

void Preprocessor::write(const Image& image, Tensor& tensor) {
  const std::size_t stride = bytes_in(across_.covered.size);
  halfway_.resize(down_first_ ? bytes_in(across_.read.size + 1)
                              : stride * static_cast<std::size_t>(down_.read.size));
  for (int row = 0; !exact_ && !down_first_ && row < down_.read.size; ++row) {
    kernels_.across(image.at(across_.read.start, down_.read.start + row), across_,
                    &halfway_[static_cast<std::size_t>(row) * stride]);
  }
  Shape shape{geometry_.input_height, geometry_.input_width};
  shape.insert(how_.layout == "nhwc" ? shape.end() : shape.begin(), std::ssize(sources_));
  if (tensor.dtype() != levels_.dtype() || tensor.shape() != shape)
    tensor = Tensor(levels_.dtype(), shape);
  void* const out = tensor.bytes().data();
  const int bits = traits(tensor.dtype()).bits;
  for (std::size_t y = 0; std::cmp_less(y, geometry_.input_height); ++y) {
    make_row(image, static_cast<int>(y));
    if (bits == 8) store_row(y, static_cast<std::uint8_t*>(out));
    if (bits == 16) store_row(y, static_cast<std::uint16_t*>(out));
    if (bits == 32) store_row(y, static_cast<std::uint32_t*>(out));
    if (bits == 64) store_row(y, static_cast<std::uint64_t*>(out));
  }
}

}  // namespace trtdyno::data
