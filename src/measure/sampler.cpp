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
constexpr Nanos kWarmupOfLaterLoad = 10ms;
constexpr std::size_t kFewestInPart = 16;

std::size_t count_of(int parts) { return static_cast<std::size_t>(parts); }

RunLength part_of(RunLength length, int parts) {
  if (length.iterations) *length.iterations /= count_of(parts);
  if (length.time) *length.time /= parts;
  return length;
}

}  // namespace

Sampler::Sampler(Schedule& schedule, const MeasureOptions& options, Reporter reporter, Clock clock)
    : schedule_(&schedule),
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
    const Nanos next = std::max(time, schedule_->next_start());
    const bool wanted =
        (issued < goal.count || next < goal.until) && (next < goal.deadline || issued == 0);
    return wanted && issued++ < kMostSamples && !reporter_.cancelled();
  };
  schedule_->run(more, samples);
}

bool Sampler::may_go_on(const Samples& samples, Nanos deadline) const {
  return std::max(clock_(), schedule_->next_start()) < deadline && samples.size() < kMostSamples &&
         !reporter_.cancelled();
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

Samples Sampler::measure(std::size_t fewest, Nanos shortest, int parts) {
  const Nanos start = clock_();
  if (!is_fixed(options_.length)) deadline_ = start + budget_;
  RunLength length = part_of(options_.length, parts);
  if (const auto& all = options_.length.iterations)
    length.iterations = *all / count_of(parts) + *all % count_of(parts);
  Samples samples = is_fixed(length) ? run_fixed(length, "measuring")
                                     : measure_adaptively(fewest, shortest, parts);
  first_ = {samples.size(), clock_() - start};
  return samples;
}

bool Sampler::has_time_left() const { return clock_() < deadline_ && !reporter_.cancelled(); }

Samples Sampler::measure_again(Schedule& fresh, std::size_t fewest, int parts) {
  schedule_ = &fresh;
  Samples samples;
  // The device is warm, and only the new sessions are not.
  if (!is_fixed(options_.warmup) || options_.warmup.iterations > 0U || options_.warmup.time > 0s)
    extend(samples, {1, clock_() + kWarmupOfLaterLoad, deadline_}, {"warming up"});
  if (is_fixed(options_.length)) return run_fixed(part_of(options_.length, parts), "measuring");
  // A first part that went on only for a step in the speed, or for a sensor, had more samples than
  // it needed.
  const bool was_stretched = first_.time < 2 * kShortestMeasurement || options_.energy;
  const std::size_t count = was_stretched ? first_.count / count_of(parts) : first_.count;
  samples = {};
  extend(samples,
         {std::max({count, fewest, kFewestInPart}),
          {},
          std::min(deadline_, clock_() + budget_ / parts)},
         {"measuring"});
  return samples;
}

Samples Sampler::measure_adaptively(std::size_t fewest, Nanos shortest, int parts) {
  const Nanos start = clock_();
  const Goal first{std::max({fewest, stats::next_look(0) / count_of(parts), kFewestInPart}),
                   start + std::max(shortest, kShortestMeasurement), start + budget_ / parts};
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
    if (stats::may_stop(estimate, options_.target_error * std::sqrt(parts))) return samples;
    progress.detail = fmt::format(", median {} ms ±{:.2f}%", format_number(estimate.median),
                                  100 * estimate.relative_error());
    goal.count = stats::next_look(samples.size());
  }
}

}  // namespace trtdyno::measure
