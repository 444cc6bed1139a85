#include "stats/stopping.hpp"

#include <algorithm>
#include <cmath>

#include "stats/batch_means.hpp"

namespace trtdyno::stats {
namespace {

/// The standard error of a median of independent, normal values, from their quartiles.
double median_noise(Series sorted) {
  const double deviation = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 1.349;
  return 1.253 * deviation / std::sqrt(static_cast<double>(sorted.size()));
}

}  // namespace

bool is_steady(Series timings, double tolerance) {
  if (timings.size() < kFewestWarmupSamples) return false;
  const std::vector<double> earlier = sorted_copy(batch(timings, 1, 3));
  const std::vector<double> later = sorted_copy(batch(timings, 2, 3));
  const double level = quantile(later, 0.5);
  const double noise = 2 * std::hypot(median_noise(earlier), median_noise(later));
  return std::abs(quantile(earlier, 0.5) - level) <= std::max(tolerance * level, noise);
}

std::size_t count_before_step(Series timings, double tolerance) {
  constexpr std::size_t kBatches = 16;
  constexpr double kClearOfNoise = 6;
  if (timings.size() < 2 * kBatches) return 0;
  std::vector<double> levels;
  std::vector<double> moves;
  for (std::size_t index = 0; index < kBatches; ++index) {
    levels.push_back(median(batch(timings, index, kBatches)));
    if (index > 0) moves.push_back(std::abs(levels[index] - levels[index - 1]));
  }
  const double least = std::max(tolerance * levels.back(), kClearOfNoise * median(moves));
  // The last step counts, once two batches have followed it.
  for (std::size_t after = kBatches - 2; after > 0; --after) {
    const auto [early_low, early_high] = std::ranges::minmax(std::span(levels).first(after));
    const auto [late_low, late_high] = std::ranges::minmax(std::span(levels).subspan(after));
    if (early_low - late_high > least || late_low - early_high > least)
      return timings.size() * after / kBatches;
  }
  return 0;
}

std::size_t next_look(std::size_t count) { return std::max(kFewestSamples, count + count / 2); }

bool limited_by_timer(const MedianEstimate& estimate, double target_error) {
  const double half_tick = estimate.tick / 2 / estimate.median;
  return half_tick > target_error && estimate.relative_error() <= 1.001 * half_tick;
}

bool may_stop(const MedianEstimate& estimate, double target_error) {
  return estimate.relative_error() <= target_error || limited_by_timer(estimate, target_error);
}

}  // namespace trtdyno::stats
