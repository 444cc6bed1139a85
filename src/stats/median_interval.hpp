#pragma once

#include <optional>

#include "stats/quantile.hpp"
#include "trtdyno/result/timing.hpp"

namespace trtdyno::stats {

struct MedianEstimate {
  double median = 0;
  /// Absent below six values, where even their whole range has under 95% confidence.
  std::optional<Interval> interval;
  /// The timer's step as the ties show it. Half of it is included on each side of the interval.
  double tick = 0;
  /// The series wanders on every scale that it has. The interval then spans that wandering.
  bool drifting = false;

  /// The interval's longer side as a fraction of the median; infinite without an interval.
  double relative_error() const;
};

/// The median of a correlated, skewed and possibly tied series, with a 95% interval.
///
/// Batch means give the error of the share of values below the median, and the order statistics at
/// one half plus and minus that error are the ends (Woodruff's inversion).
MedianEstimate estimate_median(Series values);

/// Every statistic of `values`, which is not empty.
Distribution describe(std::vector<double> values, double target_error);

}  // namespace trtdyno::stats
