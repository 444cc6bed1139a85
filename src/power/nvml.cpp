#include "power/nvml.hpp"

#include <array>

#include "core/fail.hpp"
#include "core/library_search.hpp"
#include "power/nvml_device.hpp"
#include "power/sensor.hpp"

namespace trtdyno::power {
namespace {

std::string explain_status(const SharedLibrary& library, nvmlReturn_t status) {
  return library.get<const char*(nvmlReturn_t)>("nvmlErrorString")(status);
}

const SharedLibrary& started_library() {
  const auto start = [](const SharedLibrary& library) {
    const nvmlReturn_t status = library.get<nvmlReturn_t()>("nvmlInit_v2")();
    if (status != NVML_SUCCESS) fail("NVML did not start: {}", explain_status(library, status));
  };
  static const SharedLibrary library = find_library({.title = "NVML (libnvidia-ml.so.1)",
                                                     .variable = "TRTDYNO_NVML",
                                                     .stem = "libnvidia-ml.so",
                                                     .system_names = {"libnvidia-ml.so.1"}},
                                                    start);
  return library;
}

class NvmlSensor final : public PolledSensor {
 public:
  NvmlSensor(const std::string& uuid, Nanos interval) : PolledSensor(interval), device_(uuid) {}

  /// From Ampere on, the power reading is an average over one second.
  Nanos lag() const override { return std::chrono::seconds(1); }

 private:
  Reading read() override {
    Reading reading;
    const Nanos before = now();
    if (const auto mj = device_.get<unsigned long long>("nvmlDeviceGetTotalEnergyConsumption"))
      reading.counter_mj = static_cast<double>(*mj);
    // Reading the counter takes milliseconds.
    reading.time = before + (now() - before) / 2;
    unsigned mw = 0;
    const nvmlReturn_t status = device_.call("nvmlDeviceGetPowerUsage", &mw);
    if (status != NVML_SUCCESS)
      fail("NVML gives no power for this GPU: {}", device_.explain(status));
    reading.rails = {{"board", static_cast<double>(mw)}};
    return reading;
  }

  NvmlDevice device_;
};

}  // namespace

NvmlDevice::NvmlDevice(const std::string& uuid) : library_(started_library()) {
  const nvmlReturn_t status = library_.get<nvmlReturn_t(const char*, nvmlDevice_t*)>(
      "nvmlDeviceGetHandleByUUID")(uuid.c_str(), &handle_);
  if (status != NVML_SUCCESS) fail("NVML does not know the GPU {}: {}", uuid, explain(status));
}

std::string NvmlDevice::explain(nvmlReturn_t status) const {
  return explain_status(library_, status);
}

NvmlFacts probe_nvml() {
  const SharedLibrary& library = started_library();
  std::array<char, NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE> version{};
  library.get<nvmlReturn_t(char*, unsigned)>("nvmlSystemGetDriverVersion")(version.data(),
                                                                           version.size());
  return {library.path(), version.data()};
}

std::unique_ptr<Sensor> open_nvml_sensor(const std::string& gpu_uuid, Nanos interval) {
  return std::make_unique<NvmlSensor>(gpu_uuid, interval);
}

}  // namespace trtdyno::power
