#include "backends/cuda/layout.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"

namespace trtdyno::cuda {
namespace {

std::int64_t lanes_on(const Layout& layout, std::size_t axis) {
  return std::cmp_equal(axis, layout.vector_axis) ? layout.lanes : 1;
}

/// Where the element with this row-major `index` lies, in elements.
std::size_t position(const Layout& layout, const Shape& shape, std::size_t index) {
  auto rest = static_cast<std::int64_t>(index);
  std::int64_t offset = 0;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const std::int64_t coordinate = rest % shape[axis];
    rest /= shape[axis];
    const std::int64_t lanes = lanes_on(layout, axis);
    offset += coordinate / lanes * layout.strides[axis] * layout.lanes + coordinate % lanes;
  }
  return static_cast<std::size_t>(offset);
}

std::size_t element_width(DType dtype) {
  if (traits(dtype).bits < 8) reject("{} tensors must be in the linear format", to_string(dtype));
  return byte_size(dtype, {});
}

}  // namespace

std::size_t Layout::byte_size(DType dtype, const Shape& shape) const {
  if (strides.empty() || element_count(shape) == 0) return trtdyno::byte_size(dtype, shape);
  std::int64_t vectors = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t group = lanes_on(*this, axis);
    vectors = std::max(vectors, (shape[axis] + group - 1) / group * strides.at(axis));
  }
  return static_cast<std::size_t>(vectors * lanes) * element_width(dtype);
}

void Layout::pack(const Tensor& tensor, void* memory) const {
  auto* const target = static_cast<std::byte*>(memory);
  if (strides.empty()) {
    copy_on_all_cores(tensor.bytes(), target);
    return;
  }
  std::fill_n(target, byte_size(tensor.dtype(), tensor.shape()), std::byte{0});
  const std::size_t width = element_width(tensor.dtype());
  for (std::size_t index = 0; index < tensor.size(); ++index) {
    std::ranges::copy(tensor.bytes().subspan(index * width, width),
                      target + position(*this, tensor.shape(), index) * width);
  }
}

void Layout::unpack(const void* memory, Tensor& tensor) const {
  const Shape& shape = tensor.shape();
  const ByteView source(static_cast<const std::byte*>(memory), byte_size(tensor.dtype(), shape));
  if (strides.empty()) {
    copy_on_all_cores(source, tensor.bytes().data());
    return;
  }
  const std::size_t width = element_width(tensor.dtype());
  for (std::size_t index = 0; index < tensor.size(); ++index) {
    std::ranges::copy(source.subspan(position(*this, shape, index) * width, width),
                      &tensor.bytes()[index * width]);
  }
}

}  // namespace trtdyno::cuda
