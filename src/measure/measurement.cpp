#include "measure/measurement.hpp"

#include <fmt/format.h>

#include "measure/condition_watch.hpp"
#include "measure/energy_meter.hpp"
#include "measure/sampler.hpp"

namespace trtdyno::measure {
namespace {

/// When the inferences ended, with more of them run if the sensor needs a longer look.
std::vector<Nanos> ends_for(const EnergyMeter& meter, const Samples& samples, Sampler& sampler,
                            const Reporter& reporter) {
  std::vector<Nanos> ends = samples.ends;
  const Nanos lacking = meter.shortest_window() - (ends.back() - ends.front());
  if (lacking <= Nanos{} || reporter.cancelled()) return ends;
  reporter.note("running-for-energy",
                "running on for the energy alone, whose sensor needs {window_s:g} s",
                fmt::arg("window_s", to_ms(meter.shortest_window()) / 1000));
  std::ranges::copy(sampler.run_fixed({.time = lacking}, "measuring energy").ends,
                    std::back_inserter(ends));
  return ends;
}

/// Each load needs a few timings for a median of its own.
int loads_for(const MeasureOptions& options, const Loads& loads, std::size_t input_sets) {
  const double fewest = std::max(12.0, static_cast<double>(input_sets));
  double most = options.repeat >= loads.count ? 1 : loads.count;
  if (const auto& count = options.length.iterations)
    most = std::min(most, static_cast<double>(*count) / fewest);
  if (options.rate_per_s)
    most = std::min(most, *options.rate_per_s *
                              options.length.time.value_or(time_cap(options)).count() / fewest);
  return std::max(1, static_cast<int>(most));
}

}  // namespace

Samples take_samples(Schedule& schedule, const MeasureOptions& options, const GpuIdentity& gpu,
                     const Reporter& reporter, Result& result, const Loads& loads) {
  const int count = loads_for(options, loads, result.input_sets.value_or(0));
  ConditionWatch watch(gpu, reporter);
  std::optional<EnergyMeter> meter;
  if (options.energy) meter.emplace(*options.energy, gpu, reporter);
  Sampler sampler(schedule, options, reporter);

  Nanos start = now();
  result.warmup_count =
      options.soak ? sampler.run_fixed({.time = options.soak}, "soaking").size() : 0;
  *result.warmup_count += sampler.warm_up().size();
  result.wall_ms.warmup = ms_since(start);

  start = now();
  watch.start();
  // A sensor needs one unbroken stretch, so the other loads then only widen the interval.
  const int parts = meter ? 1 : count;
  const std::size_t fewest =
      std::max(result.input_sets.value_or(0),
               (fewest_samples(options) - 1 + static_cast<std::size_t>(parts)) /
                   static_cast<std::size_t>(parts));
  Samples samples = reporter.cancelled()
                        ? Samples()
                        : sampler.measure(fewest, meter ? meter->usual_window() : Nanos{}, parts);
  if (samples.size() > 0) {
    const auto& [late_count, late_time] = sampler.late_warmup();
    result.warmup_count = result.warmup_count.value_or(0) + late_count;
    result.wall_ms.warmup = result.wall_ms.warmup.value_or(0) + to_ms(late_time);
    if (meter)
      result.energy =
          meter->finish(ends_for(*meter, samples, sampler, reporter), result.batch.value_or(1));
    if (result.input_sets) result.input_sets = std::min(*result.input_sets, samples.size());
    for (int load = 1; load < count && sampler.has_time_left(); ++load)
      samples.add_load(sampler.measure_again(loads.renew(), fewest, meter ? count * count : count),
                       !meter);
    samples.error_between_processes = loads.error_between_processes;
    result.wall_ms.measure = ms_since(start + late_time);
    result.conditions = watch.finish();
  }
  if (reporter.cancelled()) result.status = Status::interrupted;
  return samples;
}

}  // namespace trtdyno::measure
