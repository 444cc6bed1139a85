#include "precision/channels.hpp"

#include <Eigen/Core>

#include <cmath>

#include "core/cast.hpp"

namespace trtdyno::precision {
namespace {

/// A tensor as [outer, channels, inner].
struct Extents {
  Eigen::Index outer;
  Eigen::Index channels;
  Eigen::Index inner;
};

Extents extents_of(const Tensor& tensor, ChannelsAt at) {
  const Shape& shape = tensor.shape();
  const auto size = static_cast<Eigen::Index>(tensor.size());
  if (size == 0 || shape.empty()) return {0, 0, 0};
  if (at == ChannelsAt::last || shape.size() < 3) return {size / shape.back(), shape.back(), 1};
  return {shape[0], shape[1], size / shape[0] / shape[1]};
}

}  // namespace

void Channels::add(const Tensor& tensor, ChannelsAt at, std::size_t samples) {
  const auto [outer, channels, inner] = extents_of(tensor, at);
  if (channels == 0 || (count_ > 0 && channels != std::ssize(peaks_))) return;
  peaks_.resize(static_cast<std::size_t>(channels));
  for (std::vector<float>& half : half_peaks_) half.resize(peaks_.size());
  sums_.resize(peaks_.size());
  squares_.resize(peaks_.size());
  Eigen::Map<Eigen::ArrayXf> peaks(peaks_.data(), channels);
  Eigen::Map<Eigen::ArrayXd> sums(sums_.data(), channels);
  Eigen::Map<Eigen::ArrayXd> squares(squares_.data(), channels);
  for (Eigen::Index row = 0; row < outer; ++row) {
    const float* const start = floats_in(tensor).data() + row * channels * inner;
    if (inner == 1) {
      const Eigen::Map<const Eigen::ArrayXf> values(start, channels);
      const auto side =
          static_cast<std::size_t>(batches_ + (samples > 1 ? 2 * row / outer : 0)) % 2;
      Eigen::Map<Eigen::ArrayXf> half(half_peaks_.at(side).data(), channels);
      half = half.max(values.abs());
      peaks = peaks.max(half);
      sums += values.cast<double>();
      squares += values.cast<double>().square();
      continue;
    }
    for (Eigen::Index channel = 0; channel < channels; ++channel) {
      const Eigen::Map<const Eigen::ArrayXf> plane(start + channel * inner, inner);
      peaks[channel] = std::max(peaks[channel], plane.abs().maxCoeff());
      sums[channel] += plane.sum();
      squares[channel] += plane.square().sum();
    }
  }
  count_ += static_cast<double>(outer * inner);
  ++batches_;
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

Tensor divide_channels(Tensor tensor, ChannelsAt at, const std::vector<float>& factors) {
  const auto [outer, channels, inner] = extents_of(tensor, at);
  if (channels != std::ssize(factors)) return tensor;
  const Eigen::ArrayXf gains = Eigen::Map<const Eigen::ArrayXf>(factors.data(), channels).inverse();
  if (inner == 1) {
    Eigen::Map<Eigen::ArrayXXf>(floats_in(tensor).data(), channels, outer).colwise() *= gains;
    return tensor;
  }
  for (Eigen::Index row = 0; row < outer; ++row)
    Eigen::Map<Eigen::ArrayXXf>(floats_in(tensor).data() + row * channels * inner, inner, channels)
        .rowwise() *= gains.transpose();
  return tensor;
}

}  // namespace trtdyno::precision
