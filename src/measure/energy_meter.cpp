#include "measure/energy_meter.hpp"

#include <fmt/format.h>

namespace trtdyno::measure {

using namespace std::chrono_literals;

EnergyMeter::EnergyMeter(const EnergyOptions& options, const GpuIdentity& gpu, Reporter reporter)
    : reporter_(std::move(reporter)),
      source_(options, gpu),
      trace_{.lag = source_.lag(), .idle_from = now(), .time_constant = source_.time_constant()},
      recorder_([this] { return source_.next(); }) {
  reporter_.progress({"measuring idle power"});
  const Nanos settling =
      source_.first().counter_mj ? kSettling : std::max(kSettling, source_.lag());
  const Nanos end = now() + settling + std::max<Nanos>(500ms, 3 * source_.interval());
  while (now() < end && !reporter_.cancelled()) std::this_thread::sleep_for(10ms);
  trace_.idle_to = trace_.busy_from = now();
}

Nanos EnergyMeter::usual_window() const { return std::max<Nanos>(2900ms, 20 * source_.interval()); }

Nanos EnergyMeter::shortest_window() const {
  return std::max<Nanos>(1500ms, 8 * source_.interval());
}

std::optional<Energy> EnergyMeter::finish(std::vector<Nanos> ends, std::int64_t batch) {
  auto [readings, failure] = recorder_.stop();
  if (!failure.empty()) {
    reporter_.warn(
        "sensor-died",
        "no energy figure: the sensor died during the run ({cause}); the timings are not affected",
        fmt::arg("cause", failure));
    return std::nullopt;
  }
  if (ends.size() < 2) return std::nullopt;
  trace_.readings = std::move(readings);
  trace_.ends = std::move(ends);
  std::ranges::sort(trace_.ends);
  std::optional<Energy> energy = estimate_energy(trace_, source_.name(), reporter_);
  if (!energy) return energy;

  energy->rule = source_.rule().name;
  const auto per_sample = [&](const std::optional<double>& mj) {
    return mj ? std::optional(*mj / static_cast<double>(batch)) : std::nullopt;
  };
  energy->mj_per_sample = per_sample(energy->mj_per_inference);
  energy->above_idle_mj_per_sample = per_sample(energy->above_idle_mj_per_inference);
  if (!energy->mj_per_inference) power::warn_of_unknown_board(keys_of(energy->rails_w), reporter_);
  return energy;
}

}  // namespace trtdyno::measure
