#include "precision/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <ranges>

#include "core/cast.hpp"

namespace trtdyno::precision {
namespace {

constexpr unsigned kDroppedBits = 16;
constexpr std::uint32_t kFirstNonFinite = 0x7F80;
constexpr std::size_t kLevels = 128;
constexpr std::size_t kEvenBins = 2048;

std::uint32_t bin_of(float value) {
  return (std::bit_cast<std::uint32_t>(value) << 1U) >> (kDroppedBits + 1);
}

double lower_edge(std::uint32_t bin) { return std::bit_cast<float>(bin << kDroppedBits); }

/// The mean squared error of rounding values near `magnitude`, which is within `range`.
double rounding_error(double magnitude, double range, DType narrow) {
  // FP8 keeps three bits, down to its smallest step.
  const double step =
      narrow == DType::int8 ? range / (kLevels - 1) : std::max(magnitude / 11, range / 448 / 512);
  return std::min(step * step / 12, magnitude * magnitude);
}

/// Kullback and Leibler's divergence of `counts` from what is left when all from `end` on are
/// clipped and the rest are merged into kLevels.
double divergence(const std::vector<double>& counts, std::size_t end, double total) {
  const double clipped =
      std::accumulate(counts.begin() + static_cast<std::ptrdiff_t>(end), counts.end(), 0.0);
  double sum = 0;
  for (std::size_t level = 0; level < kLevels; ++level) {
    const std::size_t first = level * end / kLevels;
    const auto merged = std::span(counts).subspan(first, (level + 1) * end / kLevels - first);
    const auto used =
        static_cast<double>(std::ranges::count_if(merged, [](double count) { return count > 0; }));
    // Half a count stands in for a level that only clipped values reach.
    const double each = used > 0 ? std::accumulate(merged.begin(), merged.end(), 0.0) / used : 0.5;
    for (std::size_t bin = 0; bin < merged.size(); ++bin) {
      const double seen = merged[bin] + (first + bin + 1 == end ? clipped : 0);
      if (seen > 0) sum += seen / total * std::log(seen / each * (total - clipped) / total);
    }
  }
  return sum;
}

}  // namespace

void Histogram::add(std::span<const float> values) {
  peak_ = std::max(peak_, peak_of(values));
  // Zeros are most of a ReLU's output, and counting them in one place would be a chain of waits.
  constexpr std::uint32_t kZeroBins = 64;
  std::uint32_t turn = 0;
  for (const float value : values) ++counts_[std::max(bin_of(value), ++turn % kZeroBins)];
}

void Histogram::add_between(float low, float high, std::uint64_t count) {
  if (std::isfinite(high)) peak_ = std::max(peak_, high);
  const std::uint32_t last = bin_of(high);
  for (std::uint32_t bin = std::min(bin_of(low), last); bin <= last; ++bin) {
    const std::uint64_t share = count / (last - bin + 1);
    counts_[bin] += share;
    count -= share;
  }
}

bool Histogram::has_non_finite() const {
  return std::any_of(counts_.begin() + kFirstNonFinite, counts_.end(), std::identity());
}

std::vector<Histogram::Bin> Histogram::bins() const {
  constexpr std::uint32_t kFirstNormal = 0x80;
  std::vector<Bin> found;
  for (std::uint32_t bin = kFirstNormal; bin + 1 < kFirstNonFinite; ++bin) {
    if (counts_[bin] > 0)
      found.push_back({lower_edge(bin), std::min<double>(lower_edge(bin + 1), peak_),
                       static_cast<double>(counts_[bin])});
  }
  return found;
}

double Histogram::by_percentile(double percentile) const {
  double beyond =
      static_cast<double>(std::accumulate(counts_.begin(), counts_.end(), std::uint64_t{0})) *
      (1 - percentile / 100);
  const std::vector<Bin> all = bins();
  for (const Bin& bin : all | std::views::reverse) {
    beyond -= bin.count;
    if (beyond < 0) return bin.high;
  }
  return peak_;
}

double Histogram::by_least_error(DType narrow) const {
  const std::vector<Bin> all = bins();
  std::pair<double, double> best{INFINITY, peak_};
  for (int step = 0; step < 256; ++step) {
    const double range = peak_ * std::exp2(-step / 32.0);
    double error = 0;
    for (const auto& [low, high, count] : all) {
      const double magnitude = (low + high) / 2;
      error += count * (std::pow(std::max(magnitude - range, 0.0), 2) +
                        rounding_error(std::min(magnitude, range), range, narrow));
    }
    best = std::min(best, {error, range});
  }
  return best.second;
}

double Histogram::by_entropy() const {
  const double width = peak_ / double{kEvenBins};
  std::vector<double> counts(kEvenBins);
  const auto place = [&](double magnitude) {
    return std::min(static_cast<std::size_t>(magnitude / width), kEvenBins - 1);
  };
  for (const auto& [low, high, count] : bins()) {
    for (std::size_t bin = place(low); bin <= place(high); ++bin)
      counts[bin] += count / static_cast<double>(place(high) - place(low) + 1);
  }
  // What is next to zero survives any range, and would only count against all but the narrowest.
  counts[0] = counts[1];
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  std::pair<double, double> best{INFINITY, peak_};
  for (std::size_t end = kEvenBins;
       end >= kLevels &&
       std::any_of(counts.begin(), counts.begin() + static_cast<std::ptrdiff_t>(end - 1),
                   std::identity());
       end -= 8)
    best = std::min(best, {divergence(counts, end, total), static_cast<double>(end) * width});
  return best.second;
}

double Histogram::range(const std::string& method, double percentile, DType narrow) const {
  if (peak_ == 0 || method == "minmax") return peak_;
  if (method == "percentile") return by_percentile(percentile);
  return method == "entropy" ? by_entropy() : by_least_error(narrow);
}

}  // namespace trtdyno::precision
