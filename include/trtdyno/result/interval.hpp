#pragma once

namespace trtdyno {

/// A 95% confidence interval.
struct Interval {
  double lo = 0;
  double hi = 0;
};

}  // namespace trtdyno
