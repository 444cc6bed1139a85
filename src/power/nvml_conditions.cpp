#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "power/conditions.hpp"
#include "power/nvml.hpp"
#include "power/nvml_device.hpp"

namespace trtdyno::power {
namespace {

/// An idle GPU and clocks that the user set are no throttling.
constexpr auto kThrottles = std::to_array<std::pair<unsigned long long, const char*>>({
    {nvmlClocksThrottleReasonSwPowerCap, "power cap"},
    {nvmlClocksThrottleReasonHwSlowdown, "hardware slowdown"},
    {nvmlClocksThrottleReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown, "heat"},
    {nvmlClocksThrottleReasonHwPowerBrakeSlowdown, "power brake"},
});

std::optional<Names> throttle_reasons(const NvmlDevice& device) {
  const auto mask = device.get<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons");
  if (!mask) return std::nullopt;
  Names reasons;
  for (const auto& [bits, reason] : kThrottles) {
    if ((*mask & bits) != 0) reasons.emplace_back(reason);
  }
  return reasons;
}

/// In a container NVML gives the host's process numbers, so ours is told apart only by counting.
/// A list without even ours is hiding the others too.
std::optional<int> other_processes(const NvmlDevice& device) {
  unsigned count = 0;
  const nvmlReturn_t status =
      device.call("nvmlDeviceGetComputeRunningProcesses_v2", &count, nullptr);
  if (status != NVML_ERROR_INSUFFICIENT_SIZE || count == 0) return std::nullopt;
  unsigned drawing = 0;
  if (device.call("nvmlDeviceGetGraphicsRunningProcesses_v2", &drawing, nullptr) !=
      NVML_ERROR_INSUFFICIENT_SIZE)
    drawing = 0;
  return static_cast<int>(count + drawing) - 1;
}

/// In a container the numbers are the host's, so ours is known only if it is alone.
std::optional<std::uint64_t> own_memory(const NvmlDevice& device) {
  std::vector<nvmlProcessInfo_v2_t> processes(256);
  auto count = static_cast<unsigned>(processes.size());
  if (device.call("nvmlDeviceGetComputeRunningProcesses_v2", &count, processes.data()) !=
      NVML_SUCCESS)
    return std::nullopt;
  processes.resize(count);
  const auto own = std::ranges::find_if(processes, [&](const nvmlProcessInfo_v2_t& process) {
    return count == 1 || std::cmp_equal(process.pid, ::getpid());
  });
  constexpr auto kNotAvailable = static_cast<unsigned long long>(NVML_VALUE_NOT_AVAILABLE);
  if (own == processes.end() || own->usedGpuMemory == kNotAvailable) return std::nullopt;
  return own->usedGpuMemory;
}

bool is_partitioned(const NvmlDevice& device) {
  unsigned mode = NVML_DEVICE_MIG_DISABLE;
  unsigned pending = 0;
  return device.call("nvmlDeviceGetMigMode", &mode, &pending) == NVML_SUCCESS &&
         mode == NVML_DEVICE_MIG_ENABLE;
}

Snapshot look_at(const NvmlDevice& device) {
  const auto memory = device.get<nvmlMemory_t>("nvmlDeviceGetMemoryInfo");
  return {.gpu_clock_mhz = device.get<unsigned>("nvmlDeviceGetClockInfo", NVML_CLOCK_SM),
          .memory_clock_mhz = device.get<unsigned>("nvmlDeviceGetClockInfo", NVML_CLOCK_MEM),
          .temperature_c = device.get<unsigned>("nvmlDeviceGetTemperature", NVML_TEMPERATURE_GPU),
          .memory_used_bytes = memory ? std::optional<std::uint64_t>(memory->used) : std::nullopt,
          .other_processes = other_processes(device),
          .throttle_reasons = throttle_reasons(device),
          .process_memory_bytes = own_memory(device)};
}

}  // namespace

ConditionProbe probe_gpu(const std::string& uuid) {
  const NvmlDevice device(uuid);
  return {{.gpu_uuid = uuid,
           .driver = probe_nvml().driver_version,
           .partitioned = is_partitioned(device)},
          [device] { return look_at(device); }};
}

}  // namespace trtdyno::power
