#pragma once

#include <cstddef>
#include <cstdint>

#include "trtdyno/tensor.hpp"

namespace trtdyno::cuda {

/// How a tensor lies in an engine's memory. By default, dense and row-major.
///
/// Otherwise the elements along `vector_axis` are grouped into vectors of `lanes`, padded with
/// zeros, and `strides` count vectors.
struct Layout {
  Shape strides;
  int vector_axis = -1;
  std::int64_t lanes = 1;

  std::size_t byte_size(DType dtype, const Shape& shape) const;
  /// `memory` has byte_size() bytes.
  void pack(const Tensor& tensor, void* memory) const;
  void unpack(const void* memory, Tensor& tensor) const;
};

}  // namespace trtdyno::cuda
