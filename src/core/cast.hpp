#pragma once

#include <span>
#include <vector>

#include "trtdyno/tensor.hpp"

// Whole tensors from one type to another.
namespace trtdyno {

/// The same values in another type, each the nearest that it can hold.
Tensor cast(const Tensor& tensor, DType dtype);

/// The elements of a float32 tensor.
inline std::span<const float> floats_in(const Tensor& tensor) {
  return {reinterpret_cast<const float*>(tensor.bytes().data()), tensor.size()};
}

inline std::span<float> floats_in(Tensor& tensor) {
  return {reinterpret_cast<float*>(tensor.bytes().data()), tensor.size()};
}

/// The largest finite magnitude; 0 if there is none.
float peak_of(std::span<const float> values);

}  // namespace trtdyno
