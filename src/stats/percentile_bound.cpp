#include "stats/percentile_bound.hpp"

#include <boost/math/distributions/binomial.hpp>

#include <algorithm>
#include <cmath>

#include "stats/batch_means.hpp"

namespace trtdyno::stats {

std::size_t fewest_for_quantile(double p) {
  // Were the quantile above a limit, at most one value beyond that limit would have a chance of 1%.
  const auto chance = [p](double count) { return std::pow(p, count - 1) * (p + count * (1 - p)); };
  std::size_t count = 2;
  while (chance(static_cast<double>(count)) > 0.01) ++count;
  return count;
}

std::optional<double> quantile_upper_bound(Series values, double p) {
  if (values.size() < fewest_for_quantile(p)) return std::nullopt;
  const std::vector<double> sorted = sorted_copy(values);
  const double estimate = quantile(sorted, p);
  std::vector<double> beyond(values.size());
  std::ranges::transform(values, beyond.begin(), [&](double x) { return x > estimate ? 1 : 0; });

  // Slow inferences come in bursts, which the exact rank for independent values does not allow for.
  const auto count = static_cast<double>(values.size());
  const double independent = boost::math::quantile(boost::math::binomial(count, p), 0.95);
  const double correlated = std::ceil(count * (p + mean_error(beyond).half_width));
  return sorted[static_cast<std::size_t>(std::min(std::max(independent, correlated), count - 1))];
}

}  // namespace trtdyno::stats
