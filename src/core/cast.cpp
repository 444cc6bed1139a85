#include "core/cast.hpp"

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>

namespace trtdyno {
namespace {

/// Passes over NaNs. The lanes let it be vectorised.
float largest_magnitude(std::span<const float> values) {
  std::array<float, 16> peaks{};
  for (; values.size() >= peaks.size(); values = values.subspan(peaks.size())) {
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < peaks.size(); ++lane)
      peaks[lane] = std::max(peaks[lane], std::abs(values[lane]));
  }
  float peak = std::ranges::max(peaks);
  for (const float value : values) peak = std::max(peak, std::abs(value));
  return peak;
}

template <class From, class To>
void cast_elements(const Tensor& from, Tensor& to) {
  std::ranges::transform(std::span(reinterpret_cast<const From*>(from.bytes().data()), from.size()),
                         reinterpret_cast<To*>(to.bytes().data()),
                         [](From value) { return static_cast<To>(value); });
}

}  // namespace

float peak_of(std::span<const float> values) {
  if (const float peak = largest_magnitude(values); std::isfinite(peak)) return peak;
  float peak = 0;
  for (const float value : values)
    peak = std::isinf(value) ? peak : std::max(peak, std::abs(value));
  return peak;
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
