#pragma once

#include <cstddef>
#include <optional>

#include "stats/quantile.hpp"

namespace trtdyno::stats {

/// How many values the quantile `p` needs before it can be relied on. This is MLPerf's rule, which
/// gives 64 for p90 and 662 for p99.
std::size_t fewest_for_quantile(double p);

/// A value that the quantile `p` is below with 95% confidence, allowing for correlation.
/// Nothing from too few values.
std::optional<double> quantile_upper_bound(Series values, double p);

}  // namespace trtdyno::stats
