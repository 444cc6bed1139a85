#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "trtdyno/tensor.hpp"

namespace trtdyno::precision {

/// Convolutions have their channels on the second axis, and products on the last.
enum class ChannelsAt { second, last };

/// A tensor as [outer, channels, inner]. All are 0 if it is empty or a scalar.
struct Extents {
  std::size_t outer = 0;
  std::size_t channels = 0;
  std::size_t inner = 0;
};

Extents extents_of(const Tensor& tensor, ChannelsAt at);

/// What the samples showed of each channel of a value.
class Channels {
 public:
  /// Takes FP32. One with other channels than the first is passed over.
  void add(const Tensor& tensor, ChannelsAt at, std::size_t samples);
  /// As they would be if each channel were divided by its factor.
  Channels divided_by(const std::vector<float>& factors) const;

  std::size_t size() const { return peaks_.size(); }
  bool is_finite() const;
  const std::vector<float>& peaks() const { return peaks_; }
  /// Of channels on the last axis: the highest that one reached in half of the samples, while it
  /// stayed under half of that in the others. Any channel may do so on a sample yet unseen.
  float highest_surprise() const;
  std::vector<float> means() const;
  std::vector<float> variances() const;

 private:
  void add_planes(std::span<const float> values, std::size_t plane_size);
  void add_rows(std::span<const float> values, std::vector<float>& half_peaks);

  std::vector<float> peaks_;
  std::array<std::vector<float>, 2> half_peaks_;
  std::size_t batches_ = 0;
  std::vector<double> sums_;
  std::vector<double> squares_;
  double count_ = 0;
};

/// By value.
using ChannelTable = std::map<std::pair<std::string, ChannelsAt>, Channels>;

}  // namespace trtdyno::precision
