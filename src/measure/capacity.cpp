#include "measure/capacity.hpp"

#include <algorithm>
#include <cmath>

#include "backends/kinds.hpp"
#include "measure/latency.hpp"
#include "measure/options.hpp"
#include "measure/sampler.hpp"
#include "runtime/backend.hpp"
#include "stats/batch_means.hpp"
#include "stats/percentile_bound.hpp"
#include "stats/queue.hpp"

namespace trtdyno::measure {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kSaturatedTime = 300ms;
constexpr std::size_t kFewestSaturated = 16;
/// A slower pace would only make the search longer.
constexpr double kLeastShare = 0.3;

Samples run_paced(const Sessions& sessions, const Pace& pace, const ServiceRequest& request,
                  const Reporter& reporter, const Timer& timer) {
  const Nanos start = timer.now();
  std::size_t issued = 0;
  Samples samples;
  paced(sessions, pace, reporter.quiet(), timer)
      ->run(
          [&] {
            const Nanos spent = timer.now() - start;
            if (issued % 64 == 0)
              reporter.progress({"finding the highest rate", plural(issued, "request")});
            const bool wanted = issued == 0 || ((issued < request.fewest || spent < request.time) &&
                                                spent < request.most_time);
            return wanted && issued++ < kMostSamples && !reporter.cancelled();
          },
          samples);
  reporter.throw_if_cancelled();
  return samples;
}

stats::Queue queue_of(std::vector<double> service_ms, std::size_t servers, bool poisson) {
  return {{{1, std::move(service_ms)}}, static_cast<int>(servers), poisson};
}

/// A limit whose percentile rests on too few timings holds at no rate.
Capacity capacity_of(const stats::Queue& queue, const std::vector<LatencyLimit>& limits,
                     double error_between_processes, const Reporter& reporter) {
  Capacity capacity = stats::estimate_capacity(queue, limits, error_between_processes);
  capacity.service_ms = queue.service_ms.at(1);
  for (const LatencyLimit& limit : limits) {
    if (!check_limit(capacity.service_ms, limit, reporter).upper_bound_ms) capacity.rate_per_s = 0;
  }
  return capacity;
}

Capacity capacity_for(const Result& result, std::vector<double> service_ms,
                      const std::vector<LatencyLimit>& limits, const Reporter& reporter) {
  const Mode mode = result.mode.value_or(Mode{});
  return capacity_of(
      queue_of(std::move(service_ms),
               static_cast<std::size_t>(std::clamp(mode.streams, 1, kMostStreams)), mode.poisson),
      limits, backends::runs_on_cpu(result.backend.name) ? 0 : runtime::kErrorBetweenProcessesOnGpu,
      reporter);
}

std::optional<Interval> rate_interval(const Result& result, double rate) {
  if (result.capacity) return result.capacity->interval;
  const Mode mode = result.mode.value_or(Mode{});
  if (!result.latency_ms || !result.latency_ms->median_interval || mode.rate_per_s)
    return std::nullopt;
  // The throughput goes with the mean, and the median's interval has how loads differ.
  const Distribution& latency = *result.latency_ms;
  const Interval median = latency.median_interval.value_or(Interval{});
  const double own =
      latency.samples.size() > 1 ? stats::mean_error(latency.samples).half_width / latency.mean : 0;
  const double reach = std::max(own, (median.hi - median.lo) / 2 / latency.median);
  return Interval{rate / (1 + reach), rate * (1 + reach)};
}

}  // namespace

std::vector<double> service_times(const Sessions& sessions, const ServiceRequest& request,
                                  const Reporter& reporter, const Timer& timer) {
  const Samples busy = run_paced(
      sessions, {1e9},
      {.fewest = kFewestSaturated, .time = kSaturatedTime, .most_time = request.most_time},
      reporter, timer);
  const double most = stats::saturation_rate(queue_of(busy.service, sessions.size(), false));
  return run_paced(sessions, {request.share * most, request.poisson}, request, reporter, timer)
      .service;
}

Capacity find_capacity(const Sessions& sessions, const MeasureOptions& options,
                       double error_between_processes, const Reporter& reporter,
                       const Timer& timer) {
  const std::vector<LatencyLimit> limits = limits_of(options);
  const auto measure = [&](const ServiceRequest& request) {
    return queue_of(service_times(sessions, request, reporter, timer), sessions.size(),
                    options.poisson);
  };
  // A device that idles between requests serves them more slowly, so the pace is found first.
  const stats::Queue first =
      measure({.poisson = options.poisson, .fewest = kFewestSaturated, .time = kSaturatedTime});
  double rate = HUGE_VAL;
  for (const LatencyLimit& limit : limits) rate = std::min(rate, stats::highest_rate(first, limit));
  const ServiceRequest request{std::max(rate / stats::saturation_rate(first), kLeastShare),
                               options.poisson, fewest_samples(options),
                               to_nanos(time_cap(options) / 2),
                               to_nanos(options.max_time.value_or(1h))};
  return capacity_of(measure(request), limits, error_between_processes, reporter.quiet());
}

void add_service_times(Result& result, const std::vector<double>& service_ms,
                       const MeasureOptions& options, const Reporter& reporter) {
  std::vector<double> all = result.capacity.value_or(Capacity{}).service_ms;
  all.insert(all.end(), service_ms.begin(), service_ms.end());
  result.capacity = capacity_for(result, std::move(all), limits_of(options), reporter);
}

void apply_limits(Result& result, const std::vector<LatencyLimit>& limits,
                  const Reporter& reporter) {
  if (limits.empty() || !result.latency_ms) return;
  const Mode mode = result.mode.value_or(Mode{});
  result.latency_limits.clear();
  for (const LatencyLimit& limit : limits) {
    LimitCheck& check = result.latency_limits.emplace_back(
        check_limit(result.latency_ms->samples, limit, result.capacity ? Reporter() : reporter));
    // A queue that grows passes any limit, in time.
    check.met &= !mode.overloaded;
  }
  if (auto& capacity = result.capacity) {
    const auto is_same = [](const LimitRate& old, const LatencyLimit& limit) {
      return old.percentile == limit.percentile && old.limit_ms == 1000 * limit.limit.count();
    };
    if (!std::ranges::equal(capacity->limits, limits, is_same))
      capacity = capacity_for(result, capacity->service_ms, limits, reporter);
    for (LimitCheck& check : result.latency_limits) check.met = capacity->rate_per_s > 0;
  }
  result.latency_limit = std::ranges::max(result.latency_limits, {}, [](const LimitCheck& check) {
    return std::pair(!check.met, check.upper_bound_ms.value_or(HUGE_VAL) / check.limit_ms);
  });
  if (limits.size() == 1) result.latency_limits.clear();
}

void apply_price(Result& result, double price_per_hour) {
  result.cost.reset();
  const double rate = result.capacity ? result.capacity->rate_per_s
                                      : result.throughput.value_or(Throughput{}).inferences_per_s;
  if (!(rate > 0)) return;
  const auto cost_at = [&](double per_s) { return 1e6 * price_per_hour / (3600 * per_s); };
  Cost& cost =
      result.cost.emplace(Cost{price_per_hour, cost_at(rate),
                               cost_at(rate * static_cast<double>(result.batch.value_or(1)))});
  if (const auto rates = rate_interval(result, rate))
    cost.inferences_interval = {cost_at(rates->hi), cost_at(rates->lo)};
}

}  // namespace trtdyno::measure
