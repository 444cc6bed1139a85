#pragma once

#include "stats/quantile.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::stats {

/// For a figure of which each load gave one of `values` (Kalibera and Jones 2013). It holds
/// `centre`.
Interval interval_between(double centre, Series values, double confidence = 0.95);

inline Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)};
}

}  // namespace trtdyno::stats
