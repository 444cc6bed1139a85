#include "trtdyno/tensor.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/memory.hpp"
#include "core/minifloat.hpp"
#include "core/text.hpp"

namespace trtdyno {
namespace {

static_assert(std::endian::native == std::endian::little);

std::uint64_t load_bits(std::span<const std::byte> bytes, std::size_t index, unsigned width) {
  if (width == 4) return (std::to_integer<unsigned>(bytes[index / 2]) >> (index % 2 * 4)) & 0xFU;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * (width / 8)], width / 8);
  return bits;
}

void store_bits(std::span<std::byte> bytes, std::size_t index, unsigned width, std::uint64_t bits) {
  if (width == 4) {
    const std::size_t shift = index % 2 * 4;
    std::byte& pair = bytes[index / 2];
    pair = (pair & ~(std::byte{0xF} << shift)) | (static_cast<std::byte>(bits & 0xFU) << shift);
  } else {
    std::memcpy(&bytes[index * (width / 8)], &bits, width / 8);
  }
}

std::uint64_t encode(DType dtype, double value) {
  if (dtype == DType::float32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (dtype == DType::float64) return std::bit_cast<std::uint64_t>(value);
  if (is_floating(dtype)) return encode_minifloat(dtype, value);
  if (dtype == DType::boolean) return value != 0 ? 1 : 0;
  if (std::isnan(value)) return 0;
  value = std::clamp(std::nearbyint(value), lowest_value(dtype), highest_value(dtype));
  if (value >= 0) return static_cast<std::uint64_t>(value);
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(value));
}

double decode(DType dtype, std::uint64_t bits) {
  if (dtype == DType::float32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (dtype == DType::float64) return std::bit_cast<double>(bits);
  if (is_floating(dtype)) return decode_minifloat(dtype, static_cast<std::uint32_t>(bits));
  if (traits(dtype).kind != NumberKind::signed_integer) return static_cast<double>(bits);
  const std::uint64_t sign = std::uint64_t{1} << static_cast<unsigned>(traits(dtype).bits - 1);
  return static_cast<double>(static_cast<std::int64_t>((bits ^ sign) - sign));
}

void check_index(std::size_t index, std::size_t size) {
  if (index >= size) reject("index {} is outside a tensor of {} elements", index, size);
}

}  // namespace

Tensor::Tensor(DType dtype, Shape shape)
    : dtype_(dtype), shape_(std::move(shape)), size_(element_count(shape_)) {
  const std::size_t size = byte_size(dtype_, shape_);
  require_memory(size, [&] { return format_type(dtype_, shape_); });
  bytes_.resize(size);
}

Tensor::Tensor(DType dtype, Shape shape, std::span<const std::byte> bytes)
    : dtype_(dtype), shape_(std::move(shape)), size_(element_count(shape_)) {
  const std::size_t size = byte_size(dtype_, shape_);
  if (bytes.size() != size) {
    reject("{} takes {} bytes, not {}", format_type(dtype_, shape_), size, bytes.size());
  }
  require_memory(size, [&] { return format_type(dtype_, shape_); });
  bytes_.assign(bytes.begin(), bytes.end());
}

double Tensor::get(std::size_t index) const {
  check_index(index, size_);
  if (dtype_ == DType::float32) return floats_in(*this)[index];
  return decode(dtype_, load_bits(bytes_, index, static_cast<unsigned>(traits(dtype_).bits)));
}

void Tensor::set(std::size_t index, double value) {
  check_index(index, size_);
  store_bits(bytes_, index, static_cast<unsigned>(traits(dtype_).bits), encode(dtype_, value));
}

}  // namespace trtdyno
