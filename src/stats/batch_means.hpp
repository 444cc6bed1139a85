#pragma once

#include <cstddef>

#include "stats/quantile.hpp"

namespace trtdyno::stats {

/// The `index`th of `count` consecutive parts of nearly equal length.
Series batch(Series values, std::size_t index, std::size_t count);

struct MeanError {
  /// Half the width of the interval for the series' mean.
  double half_width = 0;
  /// False if even the longest batches are correlated, so that the half-width is a guess.
  bool settled = true;
};

/// The error of the mean of a correlated series of at least two values, by batch means.
///
/// Batches are lengthened until their means look random, and then once more; the variance is
/// inflated for the correlation that is left. The plan is that of Skart (Tafazzoli and Wilson).
MeanError mean_error(Series values, double confidence = 0.95);

}  // namespace trtdyno::stats
