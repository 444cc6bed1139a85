#include "power/source.hpp"

#include "core/fail.hpp"
#include "core/names.hpp"
#include "power/conditions.hpp"

namespace trtdyno::power {
namespace {

using namespace std::chrono_literals;

/// On a Jetson, NVML may start and know no power, and it never sees the CPU's.
Names sources_to_try(const EnergyOptions& options, const GpuIdentity& gpu) {
  if (!options.source.empty()) return {options.source};
  // A module's rails do not feed a card in its slot.
  if (is_jetson() && gpu.discrete && options.rails.empty()) return {"nvml"};
  if (is_jetson() || !options.rails.empty()) return {"sysfs", "tegrastats", "nvml"};
  return {"nvml", "sysfs", "tegrastats"};
}

std::unique_ptr<Sensor> open_sensor(const std::string& name, const GpuIdentity& gpu,
                                    Nanos interval) {
  if (name == "sysfs") return open_sysfs_sensor(interval);
  if (name == "tegrastats") return open_tegrastats(interval);
  if (gpu.uuid.empty()) fail("it reads only a GPU, and none is in use");
  return open_nvml_sensor(gpu.uuid, interval);
}

}  // namespace

void check_options(const EnergyOptions& options) {
  if (!options.source.empty())
    require_choice("--power-source", options.source, {"nvml", "sysfs", "tegrastats"});
  if (options.interval && !(*options.interval >= 1ms && *options.interval <= 10s)) {
    reject("--power-interval: expected 1ms to 10s, got {:g}s", options.interval->count());
  }
}

Source::Source(const EnergyOptions& options, const GpuIdentity& gpu) {
  check_options(options);
  std::string reasons;
  for (const std::string& name : sources_to_try(options, gpu)) {
    try {
      open(name, options, gpu);
      return;
    } catch (const BackendError& error) {
      reasons += fmt::format("\n  {}: {}", name, error.what());
    }
  }
  fail("no power sensor works here; energy needs an NVIDIA GPU with NVML, or a Jetson:{}", reasons);
}

void Source::open(const std::string& name, const EnergyOptions& options, const GpuIdentity& gpu) {
  // NVML's counter moves every 100 ms or so, and the polls have to show when.
  interval_ = to_nanos(options.interval.value_or(name == "nvml" ? 10ms : 20ms));
  sensor_ = open_sensor(name, gpu, interval_);
  std::optional<Reading> reading;
  while (!reading) reading = sensor_->next();
  if (reading->rails.empty()) fail("it shows no power rails; some boards show them only to root");
  if (std::ranges::none_of(reading->rails, [](const Rail& rail) { return rail.mw > 0; }))
    fail("every reading is zero");
  const Names present = names_of(reading->rails);
  rule_ = name == "nvml" && options.rails.empty() ? Rule{"board", present}
                                                  : choose_rule(present, options.rails);
  reading->total_mw = rule_.total_mw(reading->rails);
  first_ = *reading;
  name_ = name;
}

std::optional<Reading> Source::next() {
  std::optional<Reading> reading = sensor_->next();
  if (reading) reading->total_mw = rule_.total_mw(reading->rails);
  return reading;
}

}  // namespace trtdyno::power
