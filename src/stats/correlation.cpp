#include "stats/correlation.hpp"

#include <algorithm>
#include <cmath>

namespace trtdyno::stats {

double correlation(Series x, Series y, std::span<const float> weights) {
  const auto sum_of = [&](const auto& term) {
    double sum = 0;
    for (std::size_t at = 0; at < x.size(); ++at) sum += weights[at] * term(at);
    return sum;
  };
  const double total = sum_of([](std::size_t /*at*/) { return 1.0; });
  const double mean_x = sum_of([&](std::size_t at) { return x[at]; }) / total;
  const double mean_y = sum_of([&](std::size_t at) { return y[at]; }) / total;
  return sum_of([&](std::size_t at) { return (x[at] - mean_x) * (y[at] - mean_y); }) /
         std::sqrt(sum_of([&](std::size_t at) { return (x[at] - mean_x) * (x[at] - mean_x); }) *
                   sum_of([&](std::size_t at) { return (y[at] - mean_y) * (y[at] - mean_y); }));
}

Ranker::Ranker(Series values) {
  for (const double value : values) sorted_.emplace_back(value, sorted_.size());
  std::ranges::sort(sorted_);
}

std::vector<double> Ranker::ranks(std::span<const float> weights) const {
  std::vector<double> ranks(sorted_.size());
  double below = 0;
  for (std::size_t first = 0, end = 0; first < sorted_.size(); first = end) {
    double equal = 0;
    while (end < sorted_.size() && sorted_[end].first == sorted_[first].first)
      equal += weights[sorted_[end++].second];
    for (std::size_t at = first; at < end; ++at)
      ranks[sorted_[at].second] = below + (equal + 1) / 2;
    below += equal;
  }
  return ranks;
}

}  // namespace trtdyno::stats
