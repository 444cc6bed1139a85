#include <array>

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

Snapshot look_at(const NvmlDevice& device) {
  const auto memory = device.get<nvmlMemory_t>("nvmlDeviceGetMemoryInfo");
  return {.gpu_clock_mhz = device.get<unsigned>("nvmlDeviceGetClockInfo", NVML_CLOCK_SM),
          .memory_clock_mhz = device.get<unsigned>("nvmlDeviceGetClockInfo", NVML_CLOCK_MEM),
          .temperature_c = device.get<unsigned>("nvmlDeviceGetTemperature", NVML_TEMPERATURE_GPU),
          .memory_used_bytes = memory ? std::optional<std::uint64_t>(memory->used) : std::nullopt,
          .other_processes = other_processes(device),
          .throttle_reasons = throttle_reasons(device)};
}

}  // namespace

ConditionProbe probe_gpu(const std::string& uuid) {
  return {{.gpu_uuid = uuid, .driver = probe_nvml().driver_version},
          [device = NvmlDevice(uuid)] { return look_at(device); }};
}

}  // namespace trtdyno::power
