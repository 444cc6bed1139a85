#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "trtdyno/tensor.hpp"

namespace trtdyno {

enum class NumberKind { floating, signed_integer, unsigned_integer, boolean };

struct DTypeTraits {
  DType dtype;
  std::string_view name;
  std::string_view short_name;  ///< As in `--precision`.
  int bits;
  NumberKind kind;
  int onnx;                ///< TensorProto.DataType, which ONNX Runtime shares.
  std::string_view numpy;  ///< Kind and size as in .npy files; empty if NumPy lacks the type.
};

const DTypeTraits& traits(DType dtype);
bool is_floating(DType dtype);
bool is_integer(DType dtype);

/// The range of an integer or boolean type, rounded towards zero where a double cannot hold it.
double lowest_value(DType dtype);
double highest_value(DType dtype);

std::optional<DType> dtype_from_onnx(int code);
std::optional<DType> dtype_from_numpy(std::string_view code);
/// Takes a long or a short name; rejects anything else.
DType parse_dtype(std::string_view name);

/// Both reject a shape that is free or absurdly large.
std::size_t element_count(const Shape& shape);
std::size_t byte_size(DType dtype, const Shape& shape);

}  // namespace trtdyno
