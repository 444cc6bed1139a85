#pragma once

#include "precision/channels.hpp"
#include "precision/histogram.hpp"

namespace trtdyno::precision {

/// Counts each channel's magnitudes, in bins that are at most 6% wide, down to a 4,096th of its
/// peak. So the channels can be rescaled with no second pass over the samples.
class ChannelHistograms {
 public:
  explicit ChannelHistograms(ChannelsAt at) : at_(at) {}

  ChannelsAt at() const { return at_; }
  /// Takes FP32. One with other channels than the first is passed over.
  void add(const Tensor& tensor);
  /// Of all the channels, once each is divided by its factor. Its peak is exact.
  Histogram divided_by(const std::vector<float>& factors) const;

 private:
  void raise_peak(std::size_t channel, std::uint32_t peak);

  ChannelsAt at_;
  /// A float's bits, which are in the order of its magnitude.
  std::vector<std::uint32_t> peaks_;
  /// A row for each channel, from its peak's bin downwards.
  std::vector<std::uint64_t> counts_;
};

}  // namespace trtdyno::precision
