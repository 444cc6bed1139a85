#include "core/cast.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/minifloat.hpp"

namespace trtdyno {
namespace {

constexpr std::uint32_t kMagnitude = 0x7FFF'FFFF;
constexpr std::uint32_t kInfinity = 0x7F80'0000;

/// Drops `count` low bits, to nearest and ties to even. A carry runs into the exponent, rightly.
std::uint32_t round_off(std::uint32_t bits, unsigned count) {
  return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1U)) >> count;
}

std::uint16_t to_float16(float value) {
  constexpr std::uint32_t kRebias = (127U - 15U) << 23U;
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & kMagnitude;
  std::uint32_t half = 0x7FFF;
  if (std::abs(value) < 0x1p-14F) {
    // Beside one half, a float's step is that of the subnormal halves, so the addition rounds.
    half =
        std::bit_cast<std::uint32_t>(std::abs(value) + 0.5F) - std::bit_cast<std::uint32_t>(0.5F);
  } else if (magnitude <= kInfinity) {
    half = std::min(round_off(magnitude - kRebias, 13), 0x7C00U);
  }
  return static_cast<std::uint16_t>(half | ((bits >> 16U) & 0x8000U));
}

std::uint16_t to_bfloat16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return static_cast<std::uint16_t>(std::isnan(value) ? (bits >> 16U) | 0x7FFFU
                                                      : round_off(bits, 16));
}

std::vector<float> every_value_of(DType dtype) {
  std::vector<float> values(0x10000);
  for (std::uint32_t bits = 0; bits < values.size(); ++bits)
    values[bits] = static_cast<float>(decode_minifloat(dtype, bits));
  return values;
}

void widen(const Tensor& from, Tensor& to) {
  static const std::vector<float> halves = every_value_of(DType::float16);
  const std::span bits(reinterpret_cast<const std::uint16_t*>(from.bytes().data()), from.size());
  const bool half = from.dtype() == DType::float16;
  std::ranges::transform(bits, floats_in(to).begin(), [&](std::uint32_t pattern) {
    return half ? halves[pattern] : std::bit_cast<float>(pattern << 16U);
  });
}

void narrow(const Tensor& from, Tensor& to) {
  const bool half = to.dtype() == DType::float16;
  std::ranges::transform(
      floats_in(from), reinterpret_cast<std::uint16_t*>(to.bytes().data()),
      [&](float value) { return half ? to_float16(value) : to_bfloat16(value); });
}

bool has_16_bits(DType dtype) { return dtype == DType::float16 || dtype == DType::bfloat16; }

}  // namespace

float peak_of(std::span<const float> values) {
  // Magnitudes are in the order of their bits, and integers vectorise.
  constexpr std::int32_t kFirstNotFinite = kInfinity;
  std::array<std::int32_t, 16> peaks{};
  const auto take = [&](std::size_t lane, float value) {
    const auto bits = static_cast<std::int32_t>(std::bit_cast<std::uint32_t>(value) & kMagnitude);
    peaks[lane] = std::max(peaks[lane], bits < kFirstNotFinite ? bits : 0);
  };
  for (; values.size() >= peaks.size(); values = values.subspan(peaks.size())) {
    for (std::size_t lane = 0; lane < peaks.size(); ++lane) take(lane, values[lane]);
  }
  for (const float value : values) take(0, value);
  return std::bit_cast<float>(std::ranges::max(peaks));
}

Tensor cast(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  Tensor result(dtype, tensor.shape());
  if (dtype == DType::float32 && has_16_bits(tensor.dtype())) {
    widen(tensor, result);
  } else if (tensor.dtype() == DType::float32 && has_16_bits(dtype)) {
    narrow(tensor, result);
  } else {
    for (std::size_t index = 0; index < tensor.size(); ++index)
      result.set(index, tensor.get(index));
  }
  return result;
}

}  // namespace trtdyno
