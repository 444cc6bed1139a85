#include "stats/median_interval.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "stats/batch_means.hpp"

namespace trtdyno::stats {
namespace {

constexpr std::size_t kFewestValues = 6;
constexpr std::size_t kDriftBatches = 8;
constexpr std::size_t kFineBatches = 32;
// A run stops when its interval happens to be narrow, which costs coverage. Starting from this
// level leaves about 95%: see tests/unit/coverage_test.cpp.
constexpr double kNominalConfidence = 0.985;

/// The error of the share of `values` that satisfy `counts`.
template <class Predicate>
MeanError share_error(Series values, Predicate counts) {
  std::vector<double> indicator(values.size());
  std::ranges::transform(values, indicator.begin(), [&](double x) { return counts(x) ? 1 : 0; });
  MeanError error = mean_error(indicator, kNominalConfidence);
  // Never below the error for independent values: ties can make the indicator nearly constant.
  const double independent = 1.96 * 0.5 / std::sqrt(static_cast<double>(values.size()));
  error.half_width = std::max(error.half_width, independent);
  return error;
}

/// How many order statistics lie beyond one end of the interval.
std::size_t outside(std::size_t count, const MeanError& error) {
  const double rank = std::floor(static_cast<double>(count) * (0.5 - error.half_width) - 0.5);
  return static_cast<std::size_t>(std::max(rank, 0.0));
}

double smallest_step(Series sorted) {
  double step = 0;
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    const double gap = sorted[i] - sorted[i - 1];
    if (gap > 0 && (step == 0 || gap < step)) step = gap;
  }
  return step;
}

Interval range_of_batch_medians(Series values, std::size_t count) {
  std::vector<double> medians;
  for (std::size_t index = 0; index < count; ++index)
    medians.push_back(median(batch(values, index, count)));
  const auto [least, most] = std::ranges::minmax(medians);
  return {least, most};
}

MedianEstimate estimate(Series values, Series sorted) {
  const double middle = quantile(sorted, 0.5);
  if (values.size() < kFewestValues) return {.median = middle};

  // With ties, "is the median too high?" and "is it too low?" are about different shares.
  const MeanError below = share_error(values, [&](double x) { return x < middle; });
  const MeanError above = share_error(values, [&](double x) { return x > middle; });
  const std::size_t count = sorted.size();
  Interval interval{sorted[outside(count, below)], sorted[count - 1 - outside(count, above)]};
  const bool drifting = !below.settled || !above.settled;
  // The slightest drift makes the shares uncertain enough to reach the outliers. The median cannot
  // be where not even a short stretch of the run has had its own.
  if (count >= 2 * kFineBatches) {
    const Interval seen = range_of_batch_medians(values, kFineBatches);
    interval = {std::max(interval.lo, seen.lo), std::min(interval.hi, seen.hi)};
  }
  if (drifting) {
    const Interval seen = range_of_batch_medians(values, std::min(kDriftBatches, count));
    interval = {std::min(interval.lo, seen.lo), std::max(interval.hi, seen.hi)};
  }

  const bool tied = std::ranges::adjacent_find(sorted) != sorted.end();
  const double tick = tied ? smallest_step(sorted) : 0;
  interval = {std::max(0.0, interval.lo - tick / 2), interval.hi + tick / 2};
  return {.median = middle, .interval = interval, .tick = tick, .drifting = drifting};
}

}  // namespace

double MedianEstimate::relative_error() const {
  if (!interval || median <= 0) return std::numeric_limits<double>::infinity();
  return std::max(median - interval->lo, interval->hi - median) / median;
}

MedianEstimate estimate_median(Series values) { return estimate(values, sorted_copy(values)); }

Distribution describe(std::vector<double> values, double target_error) {
  const std::vector<double> sorted = sorted_copy(values);
  const MedianEstimate middle = estimate(values, sorted);
  Distribution result{.count = values.size(),
                      .min = sorted.front(),
                      .mean = mean(values),
                      .median = middle.median,
                      .p90 = quantile(sorted, 0.90),
                      .p95 = quantile(sorted, 0.95),
                      .p99 = quantile(sorted, 0.99),
                      .max = sorted.back(),
                      .median_interval = middle.interval,
                      .converged = middle.relative_error() <= target_error};
  if (values.size() > 1) result.stddev = std::sqrt(variance(values));
  result.samples = std::move(values);
  return result;
}

}  // namespace trtdyno::stats
