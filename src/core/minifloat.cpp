#include "core/minifloat.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace trtdyno {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr std::uint32_t kE8m0NaN = 0xFF;
constexpr int kE8m0Bias = 127;

struct Format {
  unsigned exponent_bits;
  unsigned mantissa_bits;
  std::uint32_t largest;  ///< The pattern of the largest finite value.
  bool has_infinity;      ///< If so, its pattern follows `largest`.

  int bias() const { return static_cast<int>(1U << (exponent_bits - 1)) - 1; }
  std::uint32_t sign() const { return 1U << (exponent_bits + mantissa_bits); }
};

Format format_of(DType dtype) {
  switch (dtype) {
    case DType::float16:
      return {5, 10, 0x7BFF, true};
    case DType::bfloat16:
      return {8, 7, 0x7F7F, true};
    case DType::float8_e5m2:
      return {5, 2, 0x7B, true};
    case DType::float8_e4m3:
      return {4, 3, 0x7E, false};
    default:
      return {2, 1, 0x7, false};
  }
}

double decode_magnitude(const Format& format, std::uint32_t bits) {
  if (bits > format.largest) {
    const bool infinite = format.has_infinity && bits == format.largest + 1;
    return infinite ? std::numeric_limits<double>::infinity() : kNaN;
  }
  const auto exponent = static_cast<int>(bits >> format.mantissa_bits);
  const std::uint32_t one = 1U << format.mantissa_bits;
  const std::uint32_t significand = (bits & (one - 1)) + (exponent > 0 ? one : 0);
  const int scale = std::max(exponent, 1) - format.bias() - static_cast<int>(format.mantissa_bits);
  return std::ldexp(significand, scale);
}

std::uint32_t encode_magnitude(const Format& format, double value) {
  const std::uint32_t overflow = format.largest + (format.has_infinity ? 1 : 0);
  if (std::isnan(value)) return format.sign() - 1;
  if (std::isinf(value)) return overflow;
  if (value == 0) return 0;
  const int exponent = std::max(std::ilogb(value), 1 - format.bias());
  const auto mantissa_bits = static_cast<int>(format.mantissa_bits);
  // The hidden bit of the significand carries into the exponent field, as does rounding up.
  const double significand = std::nearbyint(std::ldexp(value, mantissa_bits - exponent));
  const double bits = std::ldexp(exponent + format.bias() - 1, mantissa_bits) + significand;
  return bits > format.largest ? overflow : static_cast<std::uint32_t>(bits);
}

}  // namespace

double decode_minifloat(DType dtype, std::uint32_t bits) {
  if (dtype == DType::float8_e8m0) {
    return bits == kE8m0NaN ? kNaN : std::ldexp(1.0, static_cast<int>(bits) - kE8m0Bias);
  }
  const Format format = format_of(dtype);
  const double magnitude = decode_magnitude(format, bits & (format.sign() - 1));
  return (bits & format.sign()) != 0 ? -magnitude : magnitude;
}

std::uint32_t encode_minifloat(DType dtype, double value) {
  if (dtype == DType::float8_e8m0) {
    if (std::isnan(value)) return kE8m0NaN;
    const double exponent = std::round(std::log2(std::abs(value))) + kE8m0Bias;
    return static_cast<std::uint32_t>(std::clamp(exponent, 0.0, kE8m0NaN - 1.0));
  }
  const Format format = format_of(dtype);
  return encode_magnitude(format, std::abs(value)) | (std::signbit(value) ? format.sign() : 0);
}

}  // namespace trtdyno
