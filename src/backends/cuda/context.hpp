// Free of CUDA's headers. Whatever calls the driver or a runtime does so inside one of these.
#pragma once

#include <optional>

#include "backends/cuda/device.hpp"

namespace trtdyno::cuda {

/// Makes a device's primary context, which the CUDA runtime also uses, this thread's, and then puts
/// back the caller's. With no device it does nothing.
class CurrentContext {
 public:
  explicit CurrentContext(const Device* device);
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext();

 private:
  /// Null is the caller's too: the CUDA runtime then takes the first GPU.
  std::optional<void*> callers_;
};

/// The first member of a class whose others need the context when they are destroyed.
class ContextAtEnd {
 public:
  /// For the destructor.
  void enter(const Device* device) noexcept;

 private:
  std::optional<CurrentContext> current_;
};

}  // namespace trtdyno::cuda
