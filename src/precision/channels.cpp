#include "precision/channels.hpp"

#include <Eigen/Core>

#include <cmath>

#include "core/cast.hpp"

namespace trtdyno::precision {
namespace {

template <class Number>
auto array_of(std::span<Number> values) {
  using Array = Eigen::ArrayX<std::remove_const_t<Number>>;
  using Mapped = std::conditional_t<std::is_const_v<Number>, const Array, Array>;
  return Eigen::Map<Mapped>(values.data(), std::ssize(values));
}

}  // namespace

Extents extents_of(const Tensor& tensor, ChannelsAt at) {
  const Shape& shape = tensor.shape();
  if (tensor.size() == 0 || shape.empty()) return {};
  const std::size_t axis = at == ChannelsAt::last || shape.size() < 3 ? shape.size() - 1 : 1;
  const auto channels = static_cast<std::size_t>(shape[axis]);
  const std::size_t outer =
      element_count({shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(axis)});
  return {outer, channels, tensor.size() / outer / channels};
}

void Channels::add(const Tensor& tensor, ChannelsAt at, std::size_t samples) {
  const auto [outer, channels, inner] = extents_of(tensor, at);
  if (channels == 0 || (count_ > 0 && channels != size())) return;
  peaks_.resize(channels);
  for (std::vector<float>& half : half_peaks_) half.resize(peaks_.size());
  sums_.resize(peaks_.size());
  squares_.resize(peaks_.size());
  const std::span<const float> values = floats_in(tensor);
  if (inner > 1) {
    add_planes(values, inner);
  } else {
    const std::size_t first = (samples > 1 ? (outer + 1) / 2 : outer) * channels;
    add_rows(values.first(first), half_peaks_.at(batches_ % 2));
    add_rows(values.subspan(first), half_peaks_.at((batches_ + 1) % 2));
  }
  count_ += static_cast<double>(outer * inner);
  ++batches_;
}

void Channels::add_planes(std::span<const float> values, std::size_t plane_size) {
  for (std::size_t index = 0; index * plane_size < values.size(); ++index) {
    const auto plane = array_of(values.subspan(index * plane_size, plane_size));
    const std::size_t channel = index % size();
    peaks_[channel] = std::max(peaks_[channel], plane.abs().maxCoeff());
    sums_[channel] += plane.sum();
    squares_[channel] += plane.square().sum();
  }
}

/// A few rows are summed in FP32 first, which is several times as fast.
void Channels::add_rows(std::span<const float> values, std::vector<float>& half_peaks) {
  constexpr int kRowsAtOnce = 32;
  auto half = array_of(std::span(half_peaks));
  Eigen::ArrayXf sums(half.size());
  Eigen::ArrayXf squares(half.size());
  while (!values.empty()) {
    sums = squares = 0;
    for (int row = 0; row < kRowsAtOnce && !values.empty(); ++row) {
      const auto own = array_of(values.first(size()));
      half = half.max(own.abs());
      sums += own;
      squares += own.square();
      values = values.subspan(size());
    }
    array_of(std::span(sums_)) += sums.cast<double>();
    array_of(std::span(squares_)) += squares.cast<double>();
  }
  array_of(std::span(peaks_)) = array_of(std::span(peaks_)).max(half);
}

float Channels::highest_surprise() const {
  float highest = 0;
  for (std::size_t at = 0; at < size(); ++at) {
    const auto [low, high] = std::minmax(half_peaks_[0][at], half_peaks_[1][at]);
    if (high > 2 * low) highest = std::max(highest, high);
  }
  return highest;
}

Channels Channels::divided_by(const std::vector<float>& factors) const {
  Channels divided = *this;
  for (std::size_t at = 0; at < std::min(size(), factors.size()); ++at) {
    divided.peaks_[at] /= factors[at];
    divided.sums_[at] /= factors[at];
    divided.squares_[at] /= std::pow(factors[at], 2);
  }
  return divided;
}

bool Channels::is_finite() const {
  return std::ranges::all_of(squares_,
                             [](double sum) { return std::isfinite(static_cast<float>(sum)); });
}

std::vector<float> Channels::means() const {
  std::vector<float> found;
  for (const double sum : sums_) found.push_back(static_cast<float>(sum / count_));
  return found;
}

std::vector<float> Channels::variances() const {
  std::vector<float> found;
  for (std::size_t at = 0; at < size(); ++at)
    found.push_back(
        static_cast<float>(std::max(0.0, squares_[at] / count_ - std::pow(sums_[at] / count_, 2))));
  return found;
}

}  // namespace trtdyno::precision
