#include "core/dtype.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace trtdyno {
namespace {

using enum NumberKind;

// In the order of DType.
constexpr auto kTraits = std::to_array<DTypeTraits>({
    {DType::float32, "float32", "fp32", 32, floating, 1, "f4"},
    {DType::float16, "float16", "fp16", 16, floating, 10, "f2"},
    {DType::bfloat16, "bfloat16", "bf16", 16, floating, 16, ""},
    {DType::float64, "float64", "fp64", 64, floating, 11, "f8"},
    {DType::float8_e4m3, "float8_e4m3", "fp8", 8, floating, 17, ""},
    {DType::float8_e5m2, "float8_e5m2", "e5m2", 8, floating, 19, ""},
    {DType::float8_e8m0, "float8_e8m0", "e8m0", 8, floating, 24, ""},
    {DType::float4_e2m1, "float4_e2m1", "fp4", 4, floating, 23, ""},
    {DType::int4, "int4", "int4", 4, signed_integer, 22, ""},
    {DType::int8, "int8", "int8", 8, signed_integer, 3, "i1"},
    {DType::int16, "int16", "int16", 16, signed_integer, 5, "i2"},
    {DType::int32, "int32", "int32", 32, signed_integer, 6, "i4"},
    {DType::int64, "int64", "int64", 64, signed_integer, 7, "i8"},
    {DType::uint4, "uint4", "uint4", 4, unsigned_integer, 21, ""},
    {DType::uint8, "uint8", "uint8", 8, unsigned_integer, 2, "u1"},
    {DType::uint16, "uint16", "uint16", 16, unsigned_integer, 4, "u2"},
    {DType::uint32, "uint32", "uint32", 32, unsigned_integer, 12, "u4"},
    {DType::uint64, "uint64", "uint64", 64, unsigned_integer, 13, "u8"},
    {DType::boolean, "bool", "bool", 8, boolean, 9, "b1"},
});

// Far beyond any memory, and small enough that sizes in bits cannot overflow.
constexpr std::size_t kMostElements = std::size_t{1} << 56U;

template <class Predicate>
std::optional<DType> find_dtype(Predicate matches) {
  const auto* const found = std::ranges::find_if(kTraits, matches);
  return found == kTraits.end() ? std::nullopt : std::optional(found->dtype);
}

}  // namespace

const DTypeTraits& traits(DType dtype) { return kTraits.at(static_cast<std::size_t>(dtype)); }

std::string_view to_string(DType dtype) { return traits(dtype).name; }

bool is_floating(DType dtype) { return traits(dtype).kind == floating; }

bool is_integer(DType dtype) { return !is_floating(dtype) && dtype != DType::boolean; }

double lowest_value(DType dtype) {
  const auto& type = traits(dtype);
  return type.kind == signed_integer ? -std::ldexp(1.0, type.bits - 1) : 0.0;
}

double highest_value(DType dtype) {
  const auto& type = traits(dtype);
  if (type.kind == boolean) return 1;
  const double limit = std::ldexp(1.0, type.kind == signed_integer ? type.bits - 1 : type.bits);
  return std::floor(std::nextafter(limit, 0.0));
}

std::optional<DType> dtype_from_onnx(int code) {
  return find_dtype([&](const auto& type) { return type.onnx == code; });
}

std::optional<DType> dtype_from_numpy(std::string_view code) {
  return find_dtype([&](const auto& type) { return !code.empty() && type.numpy == code; });
}

DType parse_dtype(std::string_view name) {
  const auto named = [&](const auto& type) { return type.name == name || type.short_name == name; };
  if (const auto found = find_dtype(named)) return *found;
  reject("{} is not a type; use one such as fp32, fp16, bf16, int8 or int32", quote(name));
}

std::size_t element_count(const Shape& shape) {
  std::size_t count = 1;
  bool too_large = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) reject("the shape {} has a free or negative dimension", format_shape(shape));
    const auto factor = static_cast<std::size_t>(extent);
    too_large |= __builtin_mul_overflow(count, factor, &count) || count > kMostElements;
  }
  if (too_large)
    reject("the shape {} has more elements than any memory holds", format_shape(shape));
  return count;
}

std::size_t byte_size(DType dtype, const Shape& shape) {
  return (element_count(shape) * static_cast<std::size_t>(traits(dtype).bits) + 7) / 8;
}

}  // namespace trtdyno
