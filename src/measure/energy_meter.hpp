#pragma once

#include "core/gpu_identity.hpp"
#include "measure/energy_estimate.hpp"
#include "power/recorder.hpp"
#include "power/source.hpp"

namespace trtdyno::measure {

/// Records a power sensor from an idle spell until the end of a measurement.
class EnergyMeter {
 public:
  /// Waits through the idle spell, so nothing may be running. Throws BackendError if no sensor
  /// works. `gpu` is empty for work on the CPU.
  EnergyMeter(const EnergyOptions& options, const GpuIdentity& gpu, Reporter reporter);

  /// How long to measure by default, and how long at the least.
  Nanos usual_window() const;
  Nanos shortest_window() const;

  /// `ends` are those of the inferences measured. Nothing, with a warning, if the sensor died.
  std::optional<Energy> finish(std::vector<Nanos> ends, std::int64_t batch);

 private:
  Reporter reporter_;
  power::Source source_;
  EnergyTrace trace_;
  power::Recorder<power::Reading> recorder_;
};

}  // namespace trtdyno::measure
