#include "backends/cuda/context.hpp"

#include <map>
#include <mutex>

#include "backends/cuda/driver_api.hpp"

namespace trtdyno::cuda {
namespace {

/// Retained for the life of the process, since engines and caches outlive any one call.
CUcontext primary_context(int index) {
  static std::mutex mutex;
  static auto& contexts = *new std::map<int, CUcontext>;
  const std::scoped_lock lock(mutex);
  CUcontext& context = contexts[index];
  if (context == nullptr) {
    CUdevice handle = 0;
    api().device_get(&handle, index);
    api().retain_context(&context, handle);
  }
  return context;
}

}  // namespace

CurrentContext::CurrentContext(const Device* device) {
  if (device == nullptr) return;
  CUcontext callers = nullptr;
  api().get_context(&callers);
  CUcontext own = primary_context(device->index);
  if (own == callers) return;
  api().set_context(own);
  callers_ = callers;
}

CurrentContext::~CurrentContext() {  // NOLINT(bugprone-exception-escape): api() is open
  if (callers_) api().set_context.unchecked(static_cast<CUcontext>(*callers_));
}

void ContextAtEnd::enter(const Device* device) noexcept {
  try {
    current_.emplace(device);
  } catch (...) {  // NOLINT(bugprone-empty-catch): at the process's end the driver may be gone
  }
}

}  // namespace trtdyno::cuda
