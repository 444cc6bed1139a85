#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trtdyno/export.hpp"

namespace trtdyno {

/// An element type. The 4-bit types are packed two to a byte, low half first.
enum class DType {
  float32,
  float16,
  bfloat16,
  float64,
  float8_e4m3,
  float8_e5m2,
  float8_e8m0,
  float4_e2m1,
  int4,
  int8,
  int16,
  int32,
  int64,
  uint4,
  uint8,
  uint16,
  uint32,
  uint64,
  boolean,
};

/// The name used in text and JSON, such as "float32" or "bool".
TRTDYNO_API std::string_view to_string(DType dtype);

/// Extents, outermost first. In a description, -1 stands for a free one.
using Shape = std::vector<std::int64_t>;

/// Describes an input or an output.
struct TensorInfo {
  std::string name;
  DType dtype = DType::float32;
  Shape shape;
};

/// A dense, row-major array in host memory.
class TRTDYNO_API Tensor {
 public:
  /// Filled with zero bytes.
  Tensor(DType dtype, Shape shape);
  /// Copies `bytes`, which must have exactly the tensor's size.
  Tensor(DType dtype, Shape shape, std::span<const std::byte> bytes);

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  /// The number of elements.
  std::size_t size() const { return size_; }
  std::span<std::byte> bytes() { return bytes_; }
  std::span<const std::byte> bytes() const { return bytes_; }

  /// One element by its row-major index, whatever the type.
  double get(std::size_t index) const;
  /// Stores the nearest value that the type can hold.
  void set(std::size_t index, double value);

 private:
  DType dtype_;
  Shape shape_;
  std::size_t size_;
  std::vector<std::byte> bytes_;
};

using TensorMap = std::map<std::string, Tensor>;

}  // namespace trtdyno
