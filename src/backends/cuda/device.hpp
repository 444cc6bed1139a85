#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/gpu_identity.hpp"
#include "trtdyno/error.hpp"

// Free of CUDA's headers, so that other folders may ask about GPUs.
namespace trtdyno::cuda {

struct Device {
  int index = 0;
  std::string name;
  std::string uuid;        ///< As nvidia-smi shows it: "GPU-…".
  std::string capability;  ///< Such as "9.0".
  std::uint64_t memory_bytes = 0;
  std::uint64_t l2_bytes = 0;
  int multiprocessors = 0;
  int shared_bytes = 0;  ///< Of one multiprocessor.
  int clock_khz = 0;
  int memory_clock_khz = 0;
  int memory_bus_bits = 0;
  bool ecc = false;
  /// Part of a Tegra, with no memory of its own.
  bool integrated = false;
  int persistent_l2_bytes = 0;
};

/// Empty for none.
inline GpuIdentity identity_of(const Device* device) {
  return device != nullptr ? GpuIdentity{device->uuid, !device->integrated} : GpuIdentity{};
}

/// The driver works, and has no GPU to give.
class NoDevice : public BackendError {
 public:
  using BackendError::BackendError;
};

/// The GPUs that CUDA can use; never none. Throws BackendError, with the remedy, otherwise.
const std::vector<Device>& devices();
bool has_device();

/// The first GPU by default. Rejects an index that is not there.
const Device& find_device(std::optional<int> index);

/// The newest CUDA release that the driver serves, such as "13.0".
std::string driver_version();
std::string driver_path();

/// What shows that this machine has an NVIDIA GPU, even one that CUDA cannot use.
/// `root` stands in for "/" in tests.
std::optional<std::string> evidence_of_gpu(const std::string& root = "/");

}  // namespace trtdyno::cuda
