#include "stats/batch_means.hpp"

#include <algorithm>
#include <cmath>

namespace trtdyno::stats {
namespace {

constexpr std::size_t kMostBatches = 64;
// Fewer means than this pass a randomness test whatever their correlation.
constexpr std::size_t kFewestTested = 16;
// One-sided, at the 10% level: a false alarm only costs a wider interval.
constexpr double kCriticalScore = 1.28;
constexpr double kMostCorrelation = 0.9;

std::vector<double> batch_means(Series values, std::size_t count) {
  std::vector<double> means;
  means.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    means.push_back(mean(batch(values, index, count)));
  }
  return means;
}

/// The lag-1 correlation by von Neumann's ratio, which is unbiased for independent values.
double serial_correlation(Series values) {
  const double spread = variance(values) * static_cast<double>(values.size() - 1);
  if (spread == 0) return 0;
  double steps = 0;
  for (std::size_t i = 1; i < values.size(); ++i) steps += std::pow(values[i] - values[i - 1], 2);
  return 1 - steps / (2 * spread);
}

bool looks_random(double correlation, std::size_t count) {
  const auto k = static_cast<double>(count);
  return correlation <= kCriticalScore * std::sqrt((k - 2) / (k * k - 1));
}

double half_width(Series means, double correlation, double confidence) {
  const double kept = std::clamp(correlation, 0.0, kMostCorrelation);
  const double inflated = variance(means) * (1 + kept) / (1 - kept);
  return student_factor(means.size() - 1, confidence) *
         std::sqrt(inflated / static_cast<double>(means.size()));
}

}  // namespace

Series batch(Series values, std::size_t index, std::size_t count) {
  const std::size_t first = values.size() * index / count;
  return values.subspan(first, values.size() * (index + 1) / count - first);
}

MeanError mean_error(Series values, double confidence) {
  for (std::size_t count = std::min(values.size(), kMostBatches);; count /= 2) {
    const double correlation = serial_correlation(batch_means(values, count));
    const bool random = looks_random(correlation, count);
    if (random || count / 2 < kFewestTested) {
      const std::size_t used = count >= kFewestTested ? count / 2 : count;
      return {half_width(batch_means(values, used), correlation, confidence), random};
    }
  }
}

}  // namespace trtdyno::stats
