#pragma once

#include <optional>
#include <string>

#include "core/gpu_identity.hpp"
#include "core/reporter.hpp"
#include "power/conditions.hpp"
#include "power/recorder.hpp"

namespace trtdyno::measure {

/// Looks at the device now and then during a measurement: a Jetson, whatever runs on it, or else
/// the GPU that is in use.
class ConditionWatch {
 public:
  /// `gpu` is empty for work on the CPU.
  ConditionWatch(const GpuIdentity& gpu, Reporter reporter);

  void start();
  /// Warns of what casts doubt on the measurement. Nothing if there is no device to look at.
  std::optional<Conditions> finish();

 private:
  Reporter reporter_;
  std::optional<power::ConditionProbe> probe_;
  std::optional<power::Recorder<power::Snapshot>> recorder_;
};

/// Adds one look to what earlier ones showed.
void widen(std::optional<Range>& range, const std::optional<double>& value);

}  // namespace trtdyno::measure
