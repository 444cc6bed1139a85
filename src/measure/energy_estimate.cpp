#include "measure/energy_estimate.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/signature.hpp"
#include "measure/energy_segments.hpp"
#include "stats/batch_means.hpp"

namespace trtdyno::measure {
namespace {

constexpr std::size_t kFewestSegments = 4;
// Cards differ from an external meter by about 5%, so each reading may be that far off.
constexpr double kMostDisagreement = 0.1;

struct Estimate {
  double value = 0;
  double error = 0;

  Interval interval() const { return {value - error, value + error}; }
};

/// The sum of the segments' energy over the sum of their `extent`, by batch means of the residuals.
Estimate ratio(const std::vector<Segment>& segments,
               const std::function<double(const Segment&)>& extent) {
  std::vector<double> extents;
  double mj = 0;
  for (const Segment& segment : segments) {
    extents.push_back(extent(segment));
    mj += segment.mj;
  }
  const double mean_extent = stats::mean(extents);
  const double value = mj / static_cast<double>(segments.size()) / mean_extent;
  std::vector<double> residuals;
  for (std::size_t i = 0; i < segments.size(); ++i)
    residuals.push_back(segments[i].mj - value * extents[i]);
  const double spread =
      residuals.size() < 2 ? 0 : stats::mean_error(residuals).half_width / mean_extent;
  return {value, std::hypot(spread, value * segments.back().doubt_ms /
                                        to_ms(segments.back().to - segments.front().from))};
}

double duration_ms(const Segment& segment) { return to_ms(segment.to - segment.from); }

/// The inferences done by `moment`, the one under way counting in part.
double work_done(const std::vector<Nanos>& ends, Nanos moment) {
  const auto next =
      std::clamp(std::ranges::upper_bound(ends, moment), ends.begin() + 1, ends.end() - 1);
  const double part =
      *next > *(next - 1) ? to_ms(moment - *(next - 1)) / to_ms(*next - *(next - 1)) : 0;
  return static_cast<double>(next - ends.begin()) + part;
}

std::optional<double> total_of(const power::Reading& reading) { return reading.total_mw; }

/// The segments that show the load that began at `onset`, and lie between `from` and `to`.
struct Window {
  Readings sampled;
  std::vector<Segment> counted;

  Window(const EnergyTrace& trace, Nanos onset, Nanos from, Nanos to)
      : sampled(
            between(trace.readings, std::max(from, onset + std::max(kSettling, trace.lag)), to)),
        counted(counter_segments(between(trace.readings, std::max(from, onset + kSettling), to))) {}
};

void add_totals(Energy& energy, const std::vector<Segment>& busy, const std::vector<Segment>& idle,
                const std::vector<Nanos>& ends) {
  const Estimate watts = ratio(busy, duration_ms);
  const Estimate each = ratio(busy, [&](const Segment& segment) {
    return work_done(ends, segment.to) - work_done(ends, segment.from);
  });
  energy.mean_w = watts.value;
  energy.w_interval = watts.interval();
  energy.mj_per_inference = each.value;
  energy.mj_interval = each.interval();
  energy.stddev_w = std::sqrt(stats::variance(energy.samples_w));
  if (idle.empty()) return;
  const Estimate idle_watts = ratio(idle, duration_ms);
  const double ms_each = each.value / watts.value;
  const Estimate above{each.value - idle_watts.value * ms_each,
                       std::hypot(each.error, idle_watts.error * ms_each)};
  energy.idle_w = idle_watts.value;
  energy.above_idle_mj_per_inference = above.value;
  energy.above_idle_mj_interval = above.interval();
}

std::map<std::string, double> mean_rails(Readings readings, Nanos time_constant) {
  std::map<std::string, double> watts;
  for (const power::Reading& first : readings.first(std::min<std::size_t>(readings.size(), 1))) {
    for (const power::Rail& rail : first.rails) {
      const auto mean = mean_watts(sampled_segments(
          readings,
          [&](const power::Reading& reading) {
            const power::Rail* const found = find_named(reading.rails, rail.name);
            return found != nullptr ? std::optional(found->mw) : std::nullopt;
          },
          time_constant));
      if (mean) watts[rail.name] = *mean;
    }
  }
  return watts;
}

void warn_of_doubts(const Energy& energy, const Reporter& reporter) {
  if (energy.sampled_w && energy.mean_w &&
      std::abs(*energy.sampled_w / *energy.mean_w - 1) > kMostDisagreement) {
    reporter.warn("energy-sources-differ",
                  "the energy counter says {counter_w:.1f} W and the power readings say "
                  "{sampled_w:.1f} W; the counter is used. Try --soak 10s, or check with a meter",
                  fmt::arg("counter_w", *energy.mean_w), fmt::arg("sampled_w", *energy.sampled_w));
  }
  if (energy.above_idle_mj_interval && energy.above_idle_mj_interval->hi < 0) {
    reporter.warn("idle-above-load",
                  "the device drew more when idle than when measured, so something else was "
                  "running; the energy above idle means nothing");
  }
}

}  // namespace

std::optional<Energy> estimate_energy(const EnergyTrace& trace, const std::string& source,
                                      const Reporter& reporter) {
  const Window busy(trace, trace.busy_from, trace.ends.front(), trace.ends.back());
  const Window idle(trace, trace.idle_from, trace.idle_from, trace.idle_to);
  const bool counts = busy.counted.size() >= kFewestSegments;
  const std::vector<Segment> sampled =
      sampled_segments(busy.sampled, total_of, trace.time_constant);
  if (!counts && busy.sampled.size() <= kFewestSegments) {
    reporter.warn("few-power-readings",
                  "no energy figure: {source} gave too few readings; raise --duration, or lower "
                  "--power-interval",
                  fmt::arg("source", source));
    return std::nullopt;
  }

  Energy energy{.source = source == "nvml" ? source + (counts ? "-counter" : "-power") : source};
  if (counts) {
    energy.window_s = to_ms(busy.counted.back().to - busy.counted.front().from) / 1000;
    energy.sampled_w = mean_watts(sampled);
    std::ranges::transform(busy.counted, std::back_inserter(energy.samples_w), &Segment::watts);
    add_totals(energy, busy.counted, idle.counted, trace.ends);
  } else {
    if (busy.sampled.front().counter_mj)
      reporter.warn("energy-counter-stuck",
                    "the GPU's energy counter did not move as it should; using its power readings");
    energy.window_s = to_ms(busy.sampled.back().time - busy.sampled.front().time) / 1000;
    for (const power::Reading& reading : busy.sampled) {
      if (reading.total_mw) energy.samples_w.push_back(*reading.total_mw / 1000);
    }
    if (sampled.size() >= kFewestSegments)
      add_totals(energy, sampled, sampled_segments(idle.sampled, total_of, trace.time_constant),
                 trace.ends);
  }
  if (source != "nvml") energy.rails_w = mean_rails(busy.sampled, trace.time_constant);
  warn_of_doubts(energy, reporter);
  return energy;
}

}  // namespace trtdyno::measure
