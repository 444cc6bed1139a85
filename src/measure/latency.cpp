#include "measure/latency.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/units.hpp"
#include "measure/options.hpp"
#include "stats/between_loads.hpp"
#include "stats/percentile_bound.hpp"
#include "stats/stopping.hpp"

namespace trtdyno::measure {
namespace {

// Above this share of the compute time, the GPU waits for the host between kernels.
constexpr double kLaunchBound = 0.8;

void warn_if_launch_bound(const Result& result, const MeasureOptions& options,
                          const Reporter& reporter) {
  if (!result.mode) return;
  if (result.phases_ms.at("enqueue").median < kLaunchBound * result.phases_ms.at("compute").median)
    return;
  reporter.warn(
      "enqueue-bound",
      "enqueueing takes about as long as computing, so the latency depends on this CPU{0}",
      options.cuda_graph == false ? "; try without --no-cuda-graph" : "");
}

/// As a share of it.
double error_of_median(const Result& result) {
  const Distribution latency = result.latency_ms.value_or(Distribution{});
  const auto [lo, hi] = latency.median_interval.value_or(Interval{latency.median, latency.median});
  return std::max(hi - latency.median, latency.median - lo) / latency.median;
}

std::string describe_reach(const Result& result, double target_error) {
  return fmt::format("the median is known to ±{}%, not ±{:g}%",
                     format_number(100 * error_of_median(result), 2), 100 * target_error);
}

}  // namespace

void summarise(Samples samples, const MeasureOptions& options, bool gpu, const Reporter& reporter,
               Result& result) {
  const double per_second = static_cast<double>(samples.size()) / (to_ms(samples.span) / 1000);
  result.throughput = {per_second, per_second * static_cast<double>(result.batch.value_or(1))};
  const auto add_phase = [&](const char* name, std::vector<double>& values) {
    result.phases_ms[name] = stats::describe(std::move(values), options.target_error);
  };
  add_phase("compute", samples.compute);
  if (options.copies) {
    add_phase("copy_in", samples.copy_in);
    add_phase("copy_out", samples.copy_out);
  }
  if (gpu) {
    add_phase("enqueue", samples.enqueue);
    warn_if_launch_bound(result, options, reporter);
  }
  Distribution& latency =
      result.latency_ms.emplace(stats::describe(std::move(samples.latency), options.target_error));
  result.repeat_medians_ms = samples.load_medians;
  if (result.mode) result.mode->overloaded = samples.overloaded;
  if (!latency.median_interval) return;
  const Interval own = stats::hull(*latency.median_interval,
                                   stats::interval_between(latency.median, samples.load_medians));
  const double reach = std::max(own.hi - latency.median, latency.median - own.lo);
  latency.converged = reach <= options.target_error * latency.median;
  // No length of run narrows this part, so the target leaves it out.
  const double further =
      std::hypot(reach, samples.error_between_processes * latency.median) - reach;
  latency.median_interval = {std::max(0.0, own.lo - further), own.hi + further};
  if (result.phases_ms.at("compute").samples == latency.samples)
    result.phases_ms["compute"] = latency;
}

void warn_that_loads_differ(const Result& result, double target_error, const Reporter& reporter) {
  const auto [least, most] = std::ranges::minmax(result.repeat_medians_ms);
  reporter.warn("loads-differ",
                "{0}: over {loads} loads it runs from {1} to {2} ms; close other programs, or give "
                "a larger --repeat",
                describe_reach(result, target_error), format_number(least), format_number(most),
                fmt::arg("loads", result.repeat_medians_ms.size()), fmt::arg("min_ms", least),
                fmt::arg("max_ms", most));
}

void warn_if_unconverged(const Result& result, const MeasureOptions& options,
                         const Reporter& reporter) {
  if (result.status != Status::ok || !result.latency_ms || result.latency_ms->converged) return;
  const stats::Series latency = result.latency_ms->samples;
  const stats::MedianEstimate estimate = stats::estimate_median(latency);
  const std::string longer =
      is_fixed(options.length)
          ? "measure for longer, or leave out --iterations and --duration"
          : fmt::format("raise --max-time from {:g}s", time_cap(options).count());
  const double error = error_of_median(result);
  const std::string reach = describe_reach(result, options.target_error);
  if (!estimate.interval) {
    reporter.warn("few-runs", "{0} too few for an interval; {1}",
                  latency.size() == 1 ? "1 run is" : plural(latency.size(), "run") + " are", longer,
                  fmt::arg("runs", latency.size()));
  } else if (result.repeat_medians_ms.size() > 1 &&
             !stats::limited_by_timer(estimate, options.target_error)) {
    warn_that_loads_differ(result, options.target_error, reporter);
  } else if (stats::limited_by_timer(estimate, options.target_error)) {
    reporter.warn("coarse-timer",
                  "{0}, because the timer's step is {1} ms; a larger batch gives a finer figure",
                  reach, format_number(estimate.tick, 2), fmt::arg("step_ms", estimate.tick));
  } else if (estimate.drifting) {
    reporter.warn("unstable-run",
                  "unstable run: the timings drift, so {0}. Likely causes are other programs, heat "
                  "and changing clocks; {1}",
                  reach, longer, fmt::arg("error", error));
  } else {
    reporter.warn("noisy-run", "noisy run: {0}; close other programs, or {1}", reach, longer,
                  fmt::arg("error", error));
  }
}

LimitCheck check_limit(const std::vector<double>& latency_ms, const LatencyLimit& limit,
                       const Reporter& reporter) {
  const double p = limit.percentile / 100;
  LimitCheck check{limit.percentile, 1000 * limit.limit.count(),
                   stats::quantile(stats::sorted_copy(latency_ms), p),
                   stats::quantile_upper_bound(latency_ms, p)};
  check.met = check.upper_bound_ms && *check.upper_bound_ms <= check.limit_ms;
  if (!check.upper_bound_ms) {
    reporter.warn("few-runs-for-limit",
                  "the latency limit counts as not met: p{percentile:g} needs {needed} runs, and "
                  "there were {runs}; raise --max-time or --duration",
                  fmt::arg("percentile", limit.percentile),
                  fmt::arg("needed", stats::fewest_for_quantile(p)),
                  fmt::arg("runs", latency_ms.size()));
  }
  return check;
}

}  // namespace trtdyno::measure
