#include "precision/channel_histograms.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/cast.hpp"

namespace trtdyno::precision {
namespace {

/// That leaves 16 bins for each power of two.
constexpr unsigned kBitsBelowBin = 19;
constexpr std::size_t kDepth = 192;
/// What is smaller counts as zero, in several places, since one would be a chain of waits.
constexpr std::size_t kZeroPlaces = 8;
constexpr std::size_t kRow = kDepth + kZeroPlaces;
/// So many rows stay in the cache.
constexpr std::size_t kChannelsAtOnce = 16;
constexpr std::size_t kCountsInCacheLine = 8;
constexpr std::uint32_t kAllButSign = 0x7FFFFFFF;

float start_of(std::uint32_t bin) { return std::bit_cast<float>(bin << kBitsBelowBin); }

}  // namespace

void ChannelHistograms::add(const Tensor& tensor) {
  const auto [outer, channels, inner] = extents_of(tensor, at_);
  if (channels == 0 || (!peaks_.empty() && channels != peaks_.size())) return;
  peaks_.resize(channels);
  counts_.resize(channels * kRow);
  const std::span<const float> values = floats_in(tensor);
  const auto count = [&](std::size_t channel, std::span<const float> plane) {
    std::uint64_t* const row = &counts_[channel * kRow];
    for (std::size_t at = 0; at < plane.size(); ++at) {
      const std::uint32_t bits = std::bit_cast<std::uint32_t>(plane[at]) & kAllButSign;
      if (bits > peaks_[channel]) raise_peak(channel, bits);
      const std::size_t depth = (peaks_[channel] >> kBitsBelowBin) - (bits >> kBitsBelowBin);
      ++row[std::min(depth, kDepth + at % kZeroPlaces)];
    }
  };
  for (std::size_t first = 0; first < channels; first += kChannelsAtOnce) {
    const std::size_t end = std::min(first + kChannelsAtOnce, channels);
    for (std::size_t at = first * kRow; at < end * kRow; at += kCountsInCacheLine)
      __builtin_prefetch(&counts_[at]);
    for (std::size_t place = 0; place < outer; ++place) {
      for (std::size_t channel = first; channel < end; ++channel)
        count(channel, values.subspan((place * channels + channel) * inner, inner));
    }
  }
}

void ChannelHistograms::raise_peak(std::size_t channel, std::uint32_t peak) {
  const std::size_t rise =
      std::min<std::size_t>((peak >> kBitsBelowBin) - (peaks_[channel] >> kBitsBelowBin), kDepth);
  peaks_[channel] = peak;
  const std::span bins = std::span(counts_).subspan(channel * kRow, kDepth);
  const std::span lost = bins.last(rise);
  counts_[channel * kRow + kDepth] += std::reduce(lost.begin(), lost.end());
  std::ranges::rotate(bins, lost.begin());
  std::ranges::fill(bins.first(rise), 0);
}

Histogram ChannelHistograms::divided_by(const std::vector<float>& factors) const {
  Histogram all;
  for (std::size_t channel = 0; channel < peaks_.size(); ++channel) {
    const std::uint32_t top = peaks_[channel] >> kBitsBelowBin;
    const float factor = factors.at(channel);
    for (std::uint32_t depth = 0; depth < kRow; ++depth) {
      const std::uint64_t count = counts_[channel * kRow + depth];
      if (count == 0) continue;
      if (depth >= kDepth || depth >= top) {
        all.add_between(0, 0, count);
        continue;
      }
      const float high =
          depth == 0 ? std::bit_cast<float>(peaks_[channel]) : start_of(top - depth + 1);
      all.add_between(start_of(top - depth) / factor, high / factor, count);
    }
  }
  return all;
}

}  // namespace trtdyno::precision
