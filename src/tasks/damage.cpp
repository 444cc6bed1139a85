#include "tasks/damage.hpp"

#include <fmt/format.h>

#include "stats/quantile.hpp"
#include "tasks/tally.hpp"

namespace trtdyno::tasks {
namespace {

/// A mean, a peak or a channel's error says little with fewer values.
constexpr double kFewestForMean = 64;
constexpr double kFewestInChannel = 32;
/// Values that hardly vary are held to this share of their size.
constexpr double kLeastSpread = 0.1;

std::string problem_in(const Damage& found, const Damage& most, bool too_many_stray,
                       std::int64_t channel) {
  if (found.typical > most.typical) return percent(found.typical) + " error on a typical sample";
  if (too_many_stray) return percent(found.worst) + " error on the worst sample";
  if (found.channel > most.channel)
    return fmt::format("{} error in channel {}", percent(found.channel), channel);
  if (found.shift > most.shift)
    return fmt::format("the mean has moved by {} of the spread", percent(found.shift));
  if (found.clipping > most.clipping)
    return fmt::format("the highest peak is clipped by {}", percent(found.clipping));
  return "";
}

}  // namespace

void DamageTally::add(double actual, double expected, std::size_t sample) {
  if (samples_.empty() || samples_.back().first != sample) samples_.emplace_back(sample, Moments{});
  samples_.back().second.add(actual, expected);
  all_.add(actual, expected);
  actual_ = {std::min(actual_.lo, actual), std::max(actual_.hi, actual)};
  expected_ = {std::min(expected_.lo, expected), std::max(expected_.hi, expected)};
}

/// A few values have no spread to speak of, so their size counts for more.
double DamageTally::spread_of(const Moments& values) const {
  return std::max(values.deviation(),
                  std::max(kLeastSpread, 1 / std::sqrt(all_.count)) * values.rms());
}

/// A sample that is nearly flat, such as an image with nothing to detect, goes by the others.
std::vector<double> DamageTally::sample_errors() const {
  std::vector<double> spreads;
  for (const auto& [sample, values] : samples_) spreads.push_back(spread_of(values));
  const bool single_values = all_.count == static_cast<double>(samples_.size());
  double least =
      single_values ? spread_of(all_) : stats::quantile(stats::sorted_copy(spreads), 0.75) / 2;
  if (least == 0) least = all_.squares > 0 ? spread_of(all_) : 1;
  std::vector<double> errors;
  for (const auto& [sample, values] : samples_)
    errors.push_back(values.rms_error() / std::max(spreads[errors.size()], least));
  return errors;
}

std::optional<DamageFound> DamageTally::finish(const std::map<std::int64_t, Moments>& channels,
                                               const Limits& limits) const {
  if (samples_.empty()) return std::nullopt;
  const std::vector<double> errors = sample_errors();
  const auto worst = std::ranges::max_element(errors);
  DamageFound found{{stats::median(errors), *worst},
                    samples_[static_cast<std::size_t>(worst - errors.begin())].first};
  Damage& damage = found.damage;
  const double spread = all_.squares > 0 ? spread_of(all_) : 1;
  std::int64_t worst_channel = 0;
  for (const auto& [channel, values] : channels) {
    const double error = values.rms_error() / std::max(spread_of(values), spread / 2);
    if (values.count < kFewestInChannel || error <= damage.channel) continue;
    damage.channel = error;
    worst_channel = channel;
  }
  if (all_.count >= kFewestForMean) {
    const double mean = all_.sum / all_.count;
    damage.shift = std::abs(all_.error_sum / all_.count) / spread;
    damage.clipping = std::max({0.0, expected_.hi - actual_.hi, actual_.lo - expected_.lo}) /
                      std::max({expected_.hi - mean, mean - expected_.lo, spread});
  }
  if (const auto& most = limits.damage) {
    const auto stray =
        std::ranges::count_if(errors, [&](double error) { return error > most->worst; });
    found.problem = problem_in(
        damage, *most,
        static_cast<double>(stray) > limits.stray_share * static_cast<double>(errors.size()),
        worst_channel);
  }
  return found;
}

}  // namespace trtdyno::tasks
