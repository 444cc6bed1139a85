#include "measure/energy_segments.hpp"

#include <boost/math/statistics/linear_regression.hpp>

#include <algorithm>
#include <cmath>

#include "stats/quantile.hpp"

namespace trtdyno::measure {
namespace {

constexpr std::size_t kFewestForPeriod = 4;

/// A tick is only known to lie between two polls. If all fit a regular period, that places them
/// better. `doubt_ms` is how far each may be from the moment given.
void align_to_period(std::vector<double>& ticks_ms, std::vector<double>& doubt_ms) {
  if (ticks_ms.size() < kFewestForPeriod) return;
  std::vector<double> gaps;
  for (std::size_t i = 1; i < ticks_ms.size(); ++i) gaps.push_back(ticks_ms[i] - ticks_ms[i - 1]);
  const double rough_period = stats::median(gaps);
  std::vector<double> numbers{0};
  for (const double gap : gaps)
    numbers.push_back(numbers.back() + std::max(1.0, std::round(gap / rough_period)));

  const auto [offset, period] =
      boost::math::statistics::simple_ordinary_least_squares(numbers, ticks_ms);
  std::vector<double> fitted;
  for (std::size_t i = 0; i < ticks_ms.size(); ++i) {
    fitted.push_back(offset + period * numbers[i]);
    if (std::abs(fitted[i] - ticks_ms[i]) > 2 * doubt_ms[i]) return;
  }
  ticks_ms = std::move(fitted);
  // The 95% error of the fitted span, with each tick uniform within its doubt.
  std::ranges::fill(doubt_ms,
                    4 * stats::mean(doubt_ms) / std::sqrt(static_cast<double>(doubt_ms.size())));
}

}  // namespace

Readings between(Readings readings, Nanos from, Nanos to) {
  const auto first = std::ranges::lower_bound(readings, from, {}, &power::Reading::time);
  return {first, std::ranges::upper_bound(first, readings.end(), to, {}, &power::Reading::time)};
}

std::vector<Segment> counter_segments(Readings readings) {
  std::vector<double> ticks_ms;
  std::vector<double> doubt_ms;
  std::vector<double> counts;
  for (std::size_t i = 1; i < readings.size(); ++i) {
    const power::Reading& before = readings[i - 1];
    const power::Reading& after = readings[i];
    if (!before.counter_mj || !after.counter_mj || *after.counter_mj < *before.counter_mj)
      return {};
    if (*after.counter_mj == *before.counter_mj) continue;
    doubt_ms.push_back(to_ms(after.time - before.time) / 2);
    ticks_ms.push_back(to_ms(after.time - readings.front().time) - doubt_ms.back());
    counts.push_back(*after.counter_mj);
  }
  align_to_period(ticks_ms, doubt_ms);

  const auto moment = [&](double ms) {
    return readings.front().time + to_nanos(std::chrono::duration<double, std::milli>(ms));
  };
  std::vector<Segment> segments;
  for (std::size_t i = 1; i < counts.size(); ++i)
    segments.push_back(
        {moment(ticks_ms[i - 1]), moment(ticks_ms[i]), counts[i] - counts[i - 1], doubt_ms[i]});
  return segments;
}

std::vector<Segment> sampled_segments(
    Readings readings, const std::function<std::optional<double>(const power::Reading&)>& mw,
    Nanos time_constant) {
  std::vector<Segment> segments;
  std::optional<std::pair<Nanos, double>> last;
  for (const power::Reading& reading : readings) {
    const std::optional<double> power = mw(reading);
    if (!power || (last && reading.time == last->first)) continue;
    // A filter's input is its output plus the time constant times the output's slope.
    if (last)
      segments.push_back({last->first, reading.time,
                          ((last->second + *power) / 2 * to_ms(reading.time - last->first) +
                           (*power - last->second) * to_ms(time_constant)) /
                              1000});
    last = {reading.time, *power};
  }
  return segments;
}

std::optional<double> mean_watts(const std::vector<Segment>& segments) {
  if (segments.empty()) return std::nullopt;
  Segment whole{segments.front().from, segments.back().to};
  for (const Segment& segment : segments) whole.mj += segment.mj;
  return whole.watts();
}

}  // namespace trtdyno::measure
