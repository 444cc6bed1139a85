#include "core/cast.hpp"

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <bit>

namespace trtdyno {
namespace {

constexpr std::uint32_t kMagnitude = 0x7FFF'FFFF;
constexpr std::uint32_t kInfinity = 0x7F80'0000;

template <class From, class To>
void cast_elements(const Tensor& from, Tensor& to) {
  std::ranges::transform(std::span(reinterpret_cast<const From*>(from.bytes().data()), from.size()),
                         reinterpret_cast<To*>(to.bytes().data()),
                         [](From value) { return static_cast<To>(value); });
}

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
  using enum DType;
  const std::pair types(tensor.dtype(), dtype);
  if (types == std::pair(float32, float16)) {
    cast_elements<float, Eigen::half>(tensor, result);
  } else if (types == std::pair(float32, bfloat16)) {
    cast_elements<float, Eigen::bfloat16>(tensor, result);
  } else if (types == std::pair(float16, float32)) {
    cast_elements<Eigen::half, float>(tensor, result);
  } else if (types == std::pair(bfloat16, float32)) {
    cast_elements<Eigen::bfloat16, float>(tensor, result);
  } else {
    for (std::size_t index = 0; index < tensor.size(); ++index)
      result.set(index, tensor.get(index));
  }
  return result;
}

}  // namespace trtdyno
