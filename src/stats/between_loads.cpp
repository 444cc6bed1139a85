#include "stats/between_loads.hpp"

#include <cmath>

namespace trtdyno::stats {

Interval interval_between(double centre, Series values, double confidence) {
  const auto count = static_cast<double>(values.size());
  const double middle = values.empty() ? centre : mean(values);
  const double own = count > 1 ? student_factor(values.size() - 1, confidence) *
                                     std::sqrt(variance(values) / count)
                               : 0;
  const double reach = std::abs(centre - middle) + own;
  return {centre - reach, centre + reach};
}

}  // namespace trtdyno::stats
