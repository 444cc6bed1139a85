// Stands in for NVML, with two GPUs that it numbers otherwise than CUDA does. The stand-in CUDA
// driver's draws 250 W, is hot, throttled and shared; the other draws 30 W.
#include <nvml.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <string_view>
#include <utility>

// NOLINTBEGIN(misc-use-internal-linkage, readability-inconsistent-declaration-parameter-name,
// readability-named-parameter)
struct nvmlDevice_st {
  std::string_view uuid;
  unsigned watts;
};

namespace {

std::array<nvmlDevice_st, 2> devices{
    {{"GPU-other", 30}, {"GPU-12340000-0000-0000-0000-000000000000", 250}}};

template <class Value>
nvmlReturn_t give(Value* out, std::type_identity_t<Value> value) {
  *out = value;
  return NVML_SUCCESS;
}

}  // namespace

extern "C" {

nvmlReturn_t nvmlInit_v2() { return NVML_SUCCESS; }
const char* nvmlErrorString(nvmlReturn_t) { return "Not Found"; }
nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned) {
  return give(std::ranges::copy(std::string_view("1.2"), version).out, '\0');
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
  auto* const found = std::ranges::find(devices, uuid, &nvmlDevice_st::uuid);
  return found != devices.end() ? give(device, found) : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long* mj) {
  const auto ticks =
      std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(100);
  return give(mj, static_cast<unsigned long long>(ticks) * 100 * device->watts);
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* mw) {
  return give(mw, 1000 * device->watts);
}
nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t, nvmlClockType_t type, unsigned* mhz) {
  return give(mhz, type == NVML_CLOCK_MEM ? 2600 : 1400);
}
nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t, nvmlTemperatureSensors_t, unsigned* celsius) {
  return give(celsius, 88);
}
nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t, nvmlMemory_t* memory) {
  return give(memory, {.used = 4096});
}
nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t, unsigned long long* mask) {
  return give(mask, nvmlClocksThrottleReasonSwPowerCap);
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v2(nvmlDevice_t, unsigned* count, void*) {
  *count = 1;
  return NVML_ERROR_INSUFFICIENT_SIZE;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t, unsigned* count,
                                                     nvmlProcessInfo_v2_t* processes) {
  if (std::exchange(*count, 2) < 2) return NVML_ERROR_INSUFFICIENT_SIZE;
  processes[0] = {.pid = 0, .usedGpuMemory = 3072};
  return give(&processes[1], {.pid = static_cast<unsigned>(::getpid()), .usedGpuMemory = 1024});
}
nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t, unsigned* mode, unsigned*) {
  return give(mode, std::getenv("STAND_IN_MIG") != nullptr ? 1U : 0U);
}
}
// NOLINTEND(misc-use-internal-linkage, readability-inconsistent-declaration-parameter-name,
// readability-named-parameter)
