#include "backends/cuda/device.hpp"

#include <array>
#include <map>
#include <mutex>

#include "backends/cuda/driver_api.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace trtdyno::cuda {
namespace {

std::string format_uuid(const CUuuid& uuid) {
  std::string text = "GPU";
  std::size_t index = 0;
  for (const char byte : uuid.bytes) {
    if (index == 0 || index == 4 || index == 6 || index == 8 || index == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    ++index;
  }
  return text;
}

Device describe(int index) {
  CUdevice handle = 0;
  api().device_get(&handle, index);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    api().device_attribute(&value, which, handle);
    return value;
  };
  std::array<char, 256> name{};
  api().device_name(name.data(), name.size() - 1, handle);
  CUuuid uuid{};
  api().device_uuid(&uuid, handle);
  std::size_t memory = 0;
  api().device_memory(&memory, handle);
  return {
      .index = index,
      .name = name.data(),
      .uuid = format_uuid(uuid),
      .capability = fmt::format("{}.{}", attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
      .memory_bytes = memory,
      .l2_bytes = static_cast<std::uint64_t>(attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)),
      .multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
      .clock_khz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
      .memory_clock_khz = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
      .memory_bus_bits = attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
      .ecc = attribute(CU_DEVICE_ATTRIBUTE_ECC_ENABLED) != 0,
      .integrated = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
      .persistent_l2_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE)};
}

std::vector<Device> list_devices() {
  const CUresult status = api().init.unchecked(0);
  int count = 0;
  if (status != CUDA_ERROR_NO_DEVICE) {
    check(status, "cuInit");
    api().device_count(&count);
  }
  if (count == 0) {
    const bool limited = std::getenv("CUDA_VISIBLE_DEVICES") != nullptr;
    throw NoDevice(fmt::format("the NVIDIA driver sees no GPU{}",
                               limited ? " among those in CUDA_VISIBLE_DEVICES" : ""));
  }
  std::vector<Device> found;
  found.reserve(static_cast<std::size_t>(count));
  for (int index = 0; index < count; ++index) found.push_back(describe(index));
  return found;
}

bool is_nvidia_display_device(const fs::path& pci_device) {
  return read_system_file(pci_device / "vendor") == "0x10de" &&
         read_system_file(pci_device / "class").value_or("").starts_with("0x03");
}

}  // namespace

const std::vector<Device>& devices() {
  static const std::vector<Device> all = list_devices();
  return all;
}

bool has_device() {
  try {
    return !devices().empty();
  } catch (const BackendError&) {
    return false;
  }
}

const Device& find_device(std::optional<int> index) {
  const int wanted = index.value_or(0);
  if (wanted < 0 || wanted >= std::ssize(devices())) {
    reject("--device {}: CUDA sees {}, numbered from 0; `trtdyno doctor` lists them", wanted,
           plural(devices().size(), "GPU"));
  }
  return devices()[static_cast<std::size_t>(wanted)];
}

std::string driver_version() {
  int version = 0;
  api().driver_version(&version);
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::string driver_path() { return api().library.path(); }

std::optional<std::string> evidence_of_gpu(const std::string& root) {
  const fs::path top = root;
  for (const char* mark :
       {"dev/nvidia0", "dev/nvhost-gpu", "etc/nv_tegra_release", "usr/lib/wsl/lib/libcuda.so.1"}) {
    if (path_exists(top / mark)) return top / mark;
  }
  for (const fs::path& gpu : list_folder(top / "proc/driver/nvidia/gpus")) return gpu;
  for (const fs::path& device : list_folder(top / "sys/bus/pci/devices")) {
    if (is_nvidia_display_device(device)) return device;
  }
  return std::nullopt;
}

}  // namespace trtdyno::cuda
