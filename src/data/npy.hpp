#pragma once

#include <string>

#include "core/bytes.hpp"
#include "trtdyno/tensor.hpp"

namespace trtdyno::data {

struct NpyHeader {
  DType dtype;
  Shape shape;
  bool big_endian;
  bool fortran_order;
};

/// Enough of a file for npy_header_size().
inline constexpr std::size_t kNpyPreamble = 12;

bool is_npy(ByteView bytes);

/// Where the data begins, from the start of a file.
std::size_t npy_header_size(ByteView start, const std::string& label);
NpyHeader read_npy_header(ByteView start, const std::string& label);

/// Reads versions 1 to 3, in either byte order and either axis order. `label` is for messages.
Tensor decode_npy(ByteView bytes, const std::string& label);

/// A type that NumPy lacks is widened without loss, to float32 or to 8-bit integers.
std::string encode_npy(const Tensor& tensor);

}  // namespace trtdyno::data
