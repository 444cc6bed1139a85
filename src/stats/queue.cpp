#include "stats/queue.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "stats/batch_means.hpp"
#include "stats/quantile.hpp"

namespace trtdyno::stats {
namespace {

constexpr std::size_t kParts = 6;
constexpr int kHalvings = 11;
/// A queue at its very capacity breaks the limit in every other run.
constexpr double kHeadroom = 0.98;

/// Enough for a thousand requests beyond the percentile.
std::size_t requests_for(const LatencyLimit& limit) {
  return static_cast<std::size_t>(std::clamp(1000 / (1 - limit.percentile / 100), 1e5, 1e6));
}

/// At one request a millisecond.
std::vector<double> arrivals_for(const Queue& queue, std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<double> arrivals(count);
  double time = 0;
  for (double& arrival : arrivals) {
    const double uniform = (static_cast<double>(random() >> 11U) + 0.5) * 0x1p-53;
    arrival = time += queue.poisson ? -std::log(uniform) : 1;
  }
  const double scale = static_cast<double>(count) / time;
  for (double& arrival : arrivals) arrival *= scale;
  return arrivals;
}

/// The share of the requests that take longer than `limit_ms`.
double share_late(const Queue& queue, const std::vector<double>& arrivals, double rate_per_s,
                  double limit_ms) {
  const double gap_ms = 1000 / rate_per_s;
  const auto largest = static_cast<std::size_t>(queue.service_ms.rbegin()->first);
  std::vector<double> free_at(static_cast<std::size_t>(queue.servers));
  std::size_t late = 0;
  for (std::size_t first = 0, batches = 0; first < arrivals.size(); ++batches) {
    const std::size_t most = std::min(first + largest, arrivals.size());
    double& server = *std::ranges::min_element(free_at);
    const double start = std::max(
        server, std::min(arrivals[first] * gap_ms + queue.delay_ms, arrivals[most - 1] * gap_ms));
    std::size_t end = first + 1;
    while (end < most && arrivals[end] * gap_ms <= start) ++end;
    const std::vector<double>& times =
        queue.service_ms.lower_bound(static_cast<std::int64_t>(end - first))->second;
    server = start + times[batches % times.size()];
    for (; first < end; ++first) late += server - arrivals[first] * gap_ms > limit_ms ? 1U : 0U;
  }
  return static_cast<double>(late) / static_cast<double>(arrivals.size());
}

Queue part_of(Queue queue, std::size_t part) {
  for (auto& [size, times] : queue.service_ms) {
    if (times.size() < kParts) continue;
    const Series own = batch(times, part, kParts);
    times = std::vector(own.begin(), own.end());
  }
  return queue;
}

}  // namespace

double saturation_rate(const Queue& queue) {
  const auto& [size, times] = *queue.service_ms.rbegin();
  return 1000 * static_cast<double>(size * queue.servers) / mean(times);
}

double highest_rate(const Queue& queue, const LatencyLimit& limit, std::uint64_t seed) {
  const std::vector<double> arrivals = arrivals_for(queue, requests_for(limit), seed);
  Interval rate{0, saturation_rate(queue)};
  for (int halving = 0; halving < kHalvings; ++halving) {
    const double middle = (rate.lo + rate.hi) / 2;
    const bool holds = share_late(queue, arrivals, middle, 1000 * limit.limit.count()) <=
                       1 - limit.percentile / 100;
    (holds ? rate.lo : rate.hi) = middle;
  }
  return rate.lo;
}

Capacity estimate_capacity(const Queue& queue, const std::vector<LatencyLimit>& limits,
                           double error_between_processes) {
  Capacity capacity;
  std::vector<double> parts(kParts, HUGE_VAL);
  for (const LatencyLimit& limit : limits) {
    double rate = 0;
    for (std::size_t part = 0; part < kParts; ++part) {
      rate += highest_rate(queue, limit, kParts + part) / kParts;
      parts[part] = std::min(parts[part], highest_rate(part_of(queue, part), limit, part));
    }
    capacity.limits.push_back({limit.percentile, 1000 * limit.limit.count(), rate});
  }
  const double estimate = std::ranges::min(capacity.limits, {}, &LimitRate::rate_per_s).rate_per_s;
  const double reach = std::hypot(student_factor(kParts - 1) * std::sqrt(variance(parts) / kParts),
                                  error_between_processes * estimate);
  capacity.estimate_per_s = estimate;
  capacity.interval = {
      std::max(0.0, estimate - reach),
      std::min(estimate + reach, saturation_rate(queue) * (1 + error_between_processes) + reach)};
  capacity.rate_per_s = std::min(capacity.interval.lo, kHeadroom * estimate);
  return capacity;
}

}  // namespace trtdyno::stats
