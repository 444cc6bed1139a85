#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "backends/cuda/context.hpp"
#include "backends/tensorrt/driver.hpp"

namespace trtdyno::tensorrt {

/// TensorRT-RTX's compiled kernels for each GPU, kept in memory from one engine to the next.
///
/// A file would not do for a long loop: in release 1.6, each serialising or deserialising of a
/// runtime cache leaves 150 kB of CUDA modules loaded until the process ends.
class KeptKernels {
 public:
  /// Keeps the device's kernels for as long as the result lives.
  std::shared_ptr<void> keep(const cuda::Device& device) {
    const std::scoped_lock lock(mutex_);
    auto slot = slots_[device.index].lock();
    if (!slot) slots_[device.index] = slot = std::make_shared<Slot>(device);
    return slot;
  }

  /// Has a context that has not started use them, if they are being kept.
  void lend_to(Context& context, int device) {
    const std::scoped_lock lock(mutex_);
    if (const auto slot = slots_[device].lock())
      slot->cache = context.share_runtime_cache(slot->cache);
  }

 private:
  struct Slot {
    explicit Slot(const cuda::Device& own) : device(own) {}
    Slot(const Slot&) = delete;
    Slot& operator=(const Slot&) = delete;
    ~Slot() { at_end.enter(&device); }

    cuda::ContextAtEnd at_end;
    const cuda::Device& device;
    std::shared_ptr<void> cache;
  };
  std::mutex mutex_;
  std::map<int, std::weak_ptr<Slot>> slots_;
};

}  // namespace trtdyno::tensorrt
