#pragma once

#include <string>

#include "core/bytes.hpp"
#include "trtdyno/tensor.hpp"

namespace trtdyno::data {

bool is_npy(ByteView bytes);

/// Reads versions 1 to 3, in either byte order and either axis order. `label` is for messages.
Tensor decode_npy(ByteView bytes, const std::string& label);

/// A type that NumPy lacks is widened without loss, to float32 or to 8-bit integers.
std::string encode_npy(const Tensor& tensor);

/// The same values in another type, each the nearest that it can hold.
Tensor convert(const Tensor& tensor, DType dtype);

}  // namespace trtdyno::data
