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

}  // namespace

Samples take_samples(Schedule& schedule, const MeasureOptions& options, const std::string& gpu_uuid,
                     const Reporter& reporter, Result& result) {
  ConditionWatch watch(gpu_uuid, reporter);
  std::optional<EnergyMeter> meter;
  if (options.energy) meter.emplace(*options.energy, gpu_uuid, reporter);
  Sampler sampler(schedule, options, reporter);

  Nanos start = now();
  result.warmup_count =
      options.soak ? sampler.run_fixed({.time = options.soak}, "soaking").size() : 0;
  *result.warmup_count += sampler.warm_up().size();
  result.wall_ms.warmup = ms_since(start);

  start = now();
  watch.start();
  Samples samples = reporter.cancelled() ? Samples()
                                         : sampler.measure(fewest_samples(options),
                                                           meter ? meter->usual_window() : Nanos{});
  if (samples.size() > 0) {
    const auto& [late_count, late_time] = sampler.late_warmup();
    result.warmup_count = result.warmup_count.value_or(0) + late_count;
    result.wall_ms.warmup = result.wall_ms.warmup.value_or(0) + to_ms(late_time);
    result.wall_ms.measure = ms_since(start + late_time);
    if (meter)
      result.energy =
          meter->finish(ends_for(*meter, samples, sampler, reporter), result.batch.value_or(1));
    result.conditions = watch.finish();
  }
  if (reporter.cancelled()) result.status = Status::interrupted;
  return samples;
}

}  // namespace trtdyno::measure
