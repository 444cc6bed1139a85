#pragma once

#include <nvml.h>

#include <optional>
#include <string>

#include "core/shared_library.hpp"

namespace trtdyno::power {

/// One GPU as NVML knows it. NVML numbers GPUs otherwise than CUDA does, so it goes by UUID.
class NvmlDevice {
 public:
  /// Throws BackendError if NVML does not start or does not know the GPU.
  explicit NvmlDevice(const std::string& uuid);

  /// Calls a function that takes the device first.
  template <class... Arguments>
  nvmlReturn_t call(const char* function, Arguments... arguments) const {
    auto* const found = library_.find<nvmlReturn_t(nvmlDevice_t, Arguments...)>(function);
    return found != nullptr ? found(handle_, arguments...) : NVML_ERROR_FUNCTION_NOT_FOUND;
  }

  /// Calls a function whose last argument receives a value; nothing if it fails.
  template <class Value, class... Arguments>
  std::optional<Value> get(const char* function, Arguments... arguments) const {
    Value value{};
    return call(function, arguments..., &value) == NVML_SUCCESS ? std::optional(value)
                                                                : std::nullopt;
  }

  std::string explain(nvmlReturn_t status) const;

 private:
  SharedLibrary library_;
  nvmlDevice_t handle_ = nullptr;
};

}  // namespace trtdyno::power
