#include "measure/repeats.hpp"

#include <fmt/format.h>

#include <cmath>

#include "measure/condition_watch.hpp"
#include "measure/latency.hpp"
#include "stats/between_loads.hpp"
#include "stats/median_interval.hpp"

namespace trtdyno::measure {
namespace {

/// `within` are the loads' own intervals.
Interval interval_around(double centre, const std::vector<double>& values,
                         const std::vector<Interval>& within) {
  double reach = stats::interval_between(centre, values).hi - centre;
  double own = 0;
  for (const Interval& interval : within)
    own += (interval.hi - interval.lo) / 2 / static_cast<double>(within.size());
  reach = std::max(reach, own);
  return {centre - reach, centre + reach};
}

Distribution combine(const std::vector<const Distribution*>& loads, double target_error) {
  std::vector<double> pooled;
  std::vector<double> medians;
  std::vector<Interval> within;
  for (const Distribution* load : loads) {
    pooled.insert(pooled.end(), load->samples.begin(), load->samples.end());
    medians.push_back(load->median);
    if (load->median_interval) within.push_back(*load->median_interval);
  }
  Distribution all = stats::describe(std::move(pooled), target_error);
  const Interval interval = interval_around(all.median, medians, within);
  all.median_interval = {std::max(0.0, interval.lo), interval.hi};
  all.converged = interval.hi - all.median <= target_error * all.median;
  return all;
}

using Figure = std::optional<double> Energy::*;

/// Sets `figure` to the loads' mean, and its `interval` if it has one; absent if any load lacks it.
void average(Energy& all, const std::vector<Energy>& loads, Figure figure,
             std::optional<Interval> Energy::* interval = nullptr) {
  std::vector<double> values;
  std::vector<Interval> within;
  for (const Energy& load : loads) {
    if (const auto& value = load.*figure) values.push_back(*value);
    if (interval != nullptr) within.push_back((load.*interval).value_or(Interval{}));
  }
  const bool known = values.size() == loads.size();
  all.*figure = known ? std::optional(stats::mean(values)) : std::nullopt;
  if (interval != nullptr)
    all.*interval =
        known ? std::optional(interval_around(stats::mean(values), values, within)) : std::nullopt;
}

std::optional<Energy> combine_energy(const std::vector<Result>& results) {
  std::vector<Energy> loads;
  for (const Result& result : results) {
    if (!result.energy) return std::nullopt;
    loads.push_back(*result.energy);
  }
  Energy all{.source = loads.front().source, .rule = loads.front().rule};
  for (const Energy& load : loads) {
    all.window_s += load.window_s;
    all.samples_w.insert(all.samples_w.end(), load.samples_w.begin(), load.samples_w.end());
    for (const auto& [rail, watts] : load.rails_w)
      all.rails_w[rail] += watts / static_cast<double>(loads.size());
  }
  average(all, loads, &Energy::mj_per_inference, &Energy::mj_interval);
  average(all, loads, &Energy::above_idle_mj_per_inference, &Energy::above_idle_mj_interval);
  average(all, loads, &Energy::mean_w, &Energy::w_interval);
  for (const Figure figure : {&Energy::mj_per_sample, &Energy::above_idle_mj_per_sample,
                              &Energy::idle_w, &Energy::sampled_w})
    average(all, loads, figure);
  if (all.mean_w) all.stddev_w = std::sqrt(stats::variance(all.samples_w));
  return all;
}

/// `all` holds `count` loads so far.
void add_conditions(Conditions& all, const Conditions& load, double count) {
  for (const auto range :
       {&Conditions::gpu_clock_mhz, &Conditions::memory_clock_mhz, &Conditions::temperature_c}) {
    if (const auto& seen = load.*range) {
      widen(all.*range, seen->min);
      widen(all.*range, seen->max);
    }
  }
  all.peak_memory_bytes = std::max(all.peak_memory_bytes, load.peak_memory_bytes);
  all.process_memory_bytes = std::max(all.process_memory_bytes, load.process_memory_bytes);
  all.other_processes = std::max(all.other_processes, load.other_processes);
  if (all.throttled_share)
    all.throttled_share =
        (count * *all.throttled_share + load.throttled_share.value_or(0)) / (count + 1);
  std::ranges::copy_if(
      load.throttle_reasons, std::back_inserter(all.throttle_reasons),
      [&](const std::string& reason) { return !holds(all.throttle_reasons, reason); });
}

void add_load(Result& all, const Result& load, double count) {
  for (const auto time :
       {&WallTimes::build, &WallTimes::load, &WallTimes::warmup, &WallTimes::measure}) {
    if (const auto& ms = load.wall_ms.*time)
      all.wall_ms.*time = (all.wall_ms.*time).value_or(0) + *ms;
  }
  all.warmup_count = all.warmup_count.value_or(0) + load.warmup_count.value_or(0);
  all.status = load.status;
  if (all.mode && load.mode) all.mode->overloaded |= load.mode->overloaded;
  if (all.throughput && load.throughput) {
    for (const auto rate : {&Throughput::inferences_per_s, &Throughput::samples_per_s}) {
      (*all.throughput).*rate =
          (count * (*all.throughput).*rate + (*load.throughput).*rate) / (count + 1);
    }
  }
  if (all.conditions && load.conditions) add_conditions(*all.conditions, *load.conditions, count);
}

}  // namespace

Result combine_repeats(const std::vector<Result>& loads, double target_error,
                       const Reporter& reporter) {
  Result all = loads.front();
  if (loads.size() == 1) return all;
  all.repeat_medians_ms.clear();
  std::vector<const Distribution*> latencies;
  std::map<std::string, std::vector<const Distribution*>> phases;
  for (const Result& load : loads) {
    if (!load.latency_ms) continue;
    if (!latencies.empty()) add_load(all, load, static_cast<double>(latencies.size()));
    latencies.push_back(&*load.latency_ms);
    all.repeat_medians_ms.push_back(load.latency_ms->median);
    for (const auto& [phase, times] : load.phases_ms) phases[phase].push_back(&times);
  }
  for (const auto& [phase, times] : phases) all.phases_ms[phase] = combine(times, target_error);
  all.energy = combine_energy(loads);
  if (!all.latency_ms.emplace(combine(latencies, target_error)).converged)
    warn_that_loads_differ(all, target_error, reporter);
  return all;
}

}  // namespace trtdyno::measure
