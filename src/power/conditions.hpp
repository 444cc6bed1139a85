#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "core/text.hpp"
#include "trtdyno/result/conditions.hpp"

// The state of the device that a measurement runs on.
namespace trtdyno::power {

/// One look at it. What cannot be read is absent.
struct Snapshot {
  std::optional<double> gpu_clock_mhz;
  std::optional<double> memory_clock_mhz;
  std::optional<double> temperature_c;
  std::optional<std::uint64_t> memory_used_bytes;
  std::optional<int> other_processes;
  std::optional<Names> throttle_reasons;
  std::optional<std::uint64_t> process_memory_bytes;
};

struct ConditionProbe {
  /// Only the members that do not change during a run.
  Conditions fixed;
  std::function<Snapshot()> look;
};

bool is_jetson();

/// From sysfs and the board's own files, with no NVML.
ConditionProbe probe_jetson();

/// Throws BackendError if NVML does not know the GPU.
ConditionProbe probe_gpu(const std::string& uuid);

}  // namespace trtdyno::power
