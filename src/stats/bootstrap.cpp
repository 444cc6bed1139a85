#include "stats/bootstrap.hpp"

#include <cmath>
#include <random>

#include "core/parallel.hpp"

namespace trtdyno::stats {

std::vector<float> resample_weights(std::size_t count, std::size_t number) {
  std::vector<float> weights(count);
  // The standard fixes this engine's numbers, but not its distributions'.
  std::mt19937_64 random(number);
  std::uint64_t bits = 0;
  for (std::size_t drawn = 0; drawn < count; ++drawn) {
    bits = drawn % 2 == 0 ? random() : bits << 32U;
    ++weights[(bits >> 32U) * count >> 32U];
  }
  return weights;
}

std::vector<double> resample(std::size_t count,
                             const std::function<double(std::span<const float>)>& statistic) {
  std::vector<double> values(kResamples);
  on_all_cores(kResamples, [&](std::size_t number) {
    values[number] = statistic(resample_weights(count, number));
  });
  return values;
}

std::optional<Interval> bootstrap_interval(double value, Series resampled, std::size_t count,
                                           double variance_factor) {
  std::vector<double> sorted;
  std::ranges::copy_if(resampled, std::back_inserter(sorted),
                       [](double one) { return std::isfinite(one); });
  if (count < 2 || 2 * sorted.size() <= resampled.size()) return std::nullopt;
  std::ranges::sort(sorted);
  const auto samples = static_cast<double>(count);
  const double half = student_factor(count - 1) *
                      std::sqrt(variance_factor * variance(sorted) * samples / (samples - 1));
  const double middle = quantile(sorted, 0.5);
  const double bias = 2 * (mean(sorted) - value);
  return Interval{value - std::max(half, middle - quantile(sorted, 0.025)) - std::max(bias, 0.0),
                  value + std::max(half, quantile(sorted, 0.975) - middle) + std::max(-bias, 0.0)};
}

std::optional<Interval> jackknife_interval(double value, Series left_out) {
  if (left_out.size() < 2) return std::nullopt;
  const auto groups = static_cast<double>(left_out.size());
  const double half =
      student_factor(left_out.size() - 1) * (groups - 1) * std::sqrt(variance(left_out) / groups);
  return std::isfinite(half) ? std::optional(Interval{value - half, value + half}) : std::nullopt;
}

}  // namespace trtdyno::stats
