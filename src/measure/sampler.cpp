#include "measure/sampler.hpp"

#include "core/fail.hpp"
#include "core/units.hpp"
#include "stats/stopping.hpp"

namespace trtdyno::measure {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kShortestWarmup = 50ms;
// A GPU that starts work reaches its speed in steps, 100 ms apart on an H100, between which it
// looks steady. A measurement is long enough to meet the next step, if one is still to come.
constexpr Nanos kShortestMeasurement = 130ms;
constexpr int kWarmupShareOfCap = 4;
constexpr Nanos kProgressPeriod = 100ms;

}  // namespace

Sampler::Sampler(Schedule& schedule, const MeasureOptions& options, Reporter reporter, Clock clock)
    : schedule_(schedule),
      options_(options),
      reporter_(std::move(reporter)),
      clock_(std::move(clock)),
      budget_(to_nanos(time_cap(options))) {}

void Sampler::extend(Samples& samples, const Goal& goal, const Progress& progress) {
  const Nanos start = clock_();
  std::size_t issued = samples.size();
  const auto more = [&] {
    const Nanos time = clock_();
    if (time - reported_ >= kProgressPeriod) {
      reported_ = time;
      Progress shown = progress;
      shown.detail = plural(issued, "run") + progress.detail;
      if (goal.deadline == Nanos::max()) {
        shown.fraction =
            std::min(static_cast<double>(issued + 1) / static_cast<double>(goal.count + 1),
                     goal.until > start ? to_ms(time - start) / to_ms(goal.until - start) : 1.0);
      }
      reporter_.progress(shown);
    }
    const bool wanted =
        (issued < goal.count || time < goal.until) && (time < goal.deadline || issued == 0);
    return wanted && issued++ < kMostSamples && !reporter_.cancelled();
  };
  schedule_.run(more, samples);
}

bool Sampler::may_go_on(const Samples& samples, Nanos deadline) const {
  return clock_() < deadline && samples.size() < kMostSamples && !reporter_.cancelled();
}

Samples Sampler::run_fixed(const RunLength& length, const char* stage) {
  Samples samples;
  const Goal goal{length.iterations.value_or(length.time > 0s ? 1 : 0),
                  clock_() + to_nanos(length.time.value_or(0s))};
  if (goal.count > 0 || length.time > 0s) extend(samples, goal, {stage});
  if (samples.size() == kMostSamples && clock_() < goal.until) {
    reporter_.warn("too-many-timings", "stopped {stage} early, at the limit of {limit} timings",
                   fmt::arg("stage", stage), fmt::arg("limit", kMostSamples));
  }
  return samples;
}

Samples Sampler::warm_up() {
  if (is_fixed(options_.warmup)) return run_fixed(options_.warmup, "warming up");
  const Nanos start = clock_();
  Goal goal{stats::kFewestWarmupSamples, start + kShortestWarmup,
            start + budget_ / kWarmupShareOfCap};
  Samples samples;
  bool steady = false;
  do {
    extend(samples, goal, {"warming up"});
    steady = stats::is_steady(samples.compute, options_.target_error);
    goal.count = samples.size() + samples.size() / 2;
  } while (!steady && may_go_on(samples, goal.deadline));
  if (!steady && samples.size() >= stats::kFewestWarmupSamples && !reporter_.cancelled()) {
    reporter_.warn(
        "warmup-unsettled",
        "the timings were still changing when the warm-up's time ran out; give a longer --warmup");
  }
  budget_ -= clock_() - start;
  return samples;
}

/// Returns how long the samples that it dropped took.
Nanos Sampler::drop_unsettled(Samples& samples) {
  if (is_fixed(options_.warmup) || options_.rate_per_s) return {};
  const std::size_t count = stats::count_before_step(samples.compute, options_.target_error / 2);
  if (count == 0) return {};
  const Nanos time = samples.ends[count] - samples.ends.front();
  if (time <= Nanos{} || late_warmup_.time + time > budget_ / kWarmupShareOfCap) return {};
  late_warmup_ = {late_warmup_.count + count, late_warmup_.time + time};
  samples.drop_first(count);
  return time;
}

Samples Sampler::measure(std::size_t fewest, Nanos shortest) {
  if (is_fixed(options_.length)) return run_fixed(options_.length, "measuring");
  const Nanos start = clock_();
  const Goal first{std::max(fewest, stats::next_look(0)),
                   start + std::max(shortest, kShortestMeasurement), start + budget_};
  Goal goal = first;
  Samples samples;
  Progress progress{"measuring"};
  while (true) {
    extend(samples, goal, progress);
    if (!may_go_on(samples, goal.deadline)) return samples;
    if (const Nanos dropped = drop_unsettled(samples); dropped > Nanos{}) {
      goal = {first.count, goal.until + dropped, goal.deadline};
      continue;
    }
    const stats::MedianEstimate estimate = stats::estimate_median(samples.latency);
    if (stats::may_stop(estimate, options_.target_error)) return samples;
    progress.detail = fmt::format(", median {} ms ±{:.2f}%", format_number(estimate.median),
                                  100 * estimate.relative_error());
    goal.count = stats::next_look(samples.size());
  }
}

}  // namespace trtdyno::measure
