#include "stats/rates.hpp"

#include <algorithm>
#include <cmath>

namespace trtdyno::stats {
namespace {

constexpr double kZ = 1.959963984540054;
constexpr int kBisections = 60;

/// Whether the data rule out that the true difference is as high as `difference`.
bool is_too_high(double difference, double gained, double lost, double count) {
  // The likeliest rate of losses, given that difference, is the larger root of a quadratic.
  const double linear = (2 * count - gained + lost) * difference - gained - lost;
  const double constant = -lost * difference * (1 - difference);
  const double losses =
      (std::sqrt(std::max(0.0, linear * linear - 8 * count * constant)) - linear) / (4 * count);
  const double variance = count * (2 * losses + difference * (1 - difference));
  return count * difference - (gained - lost) > kZ * std::sqrt(std::max(0.0, variance));
}

double upper_end(double gained, double lost, double count) {
  double low = (gained - lost) / count;
  double high = 1;
  for (int step = 0; step < kBisections; ++step) {
    const double middle = (low + high) / 2;
    (is_too_high(middle, gained, lost, count) ? high : low) = middle;
  }
  return high;
}

}  // namespace

Interval rate_interval(std::size_t successes, std::size_t count) {
  const auto hits = static_cast<double>(successes);
  const auto n = static_cast<double>(count);
  const double centre = (hits + kZ * kZ / 2) / (n + kZ * kZ);
  const double reach = kZ * std::sqrt(hits * (n - hits) / n + kZ * kZ / 4) / (n + kZ * kZ);
  return {successes == 0 ? 0 : centre - reach, successes == count ? 1 : centre + reach};
}

Interval paired_difference_interval(std::size_t gained, std::size_t lost, std::size_t count) {
  const auto up = static_cast<double>(gained);
  const auto down = static_cast<double>(lost);
  const auto n = static_cast<double>(count);
  return {-upper_end(down, up, n), upper_end(up, down, n)};
}

}  // namespace trtdyno::stats
