#pragma once

#include <map>
#include <vector>

#include "trtdyno/tensor.hpp"

namespace trtdyno::precision {

/// Convolutions have their channels on the second axis, and products on the last.
enum class ChannelsAt { second, last };

/// What the samples showed of each channel of a value.
class Channels {
 public:
  /// Takes FP32. One with other channels than the first is passed over.
  void add(const Tensor& tensor, ChannelsAt at);
  /// As they would be if each channel were divided by its factor.
  Channels divided_by(const std::vector<float>& factors) const;

  std::size_t size() const { return peaks_.size(); }
  bool is_finite() const;
  const std::vector<float>& peaks() const { return peaks_; }
  std::vector<float> means() const;
  std::vector<float> variances() const;

 private:
  std::vector<float> peaks_;
  std::vector<double> sums_;
  std::vector<double> squares_;
  double count_ = 0;
};

/// By value.
using ChannelTable = std::map<std::pair<std::string, ChannelsAt>, Channels>;

Tensor divide_channels(Tensor tensor, ChannelsAt at, const std::vector<float>& factors);

}  // namespace trtdyno::precision
