#pragma once

#include "stats/quantile.hpp"

namespace trtdyno::stats {

/// Pearson's, with each pair counted `weights` times. NaN if either side is constant.
double correlation(Series x, Series y, std::span<const float> weights);

/// Ranks one series again and again, for other weights.
class Ranker {
 public:
  explicit Ranker(Series values);

  /// With each value counted `weights` times. Equal values share the mean of their ranks.
  std::vector<double> ranks(std::span<const float> weights) const;

 private:
  std::vector<std::pair<double, std::size_t>> sorted_;
};

}  // namespace trtdyno::stats
