#pragma once

#include "backends/cuda/context.hpp"
#include "backends/cuda/device.hpp"
#include "backends/tensorrt/installation.hpp"
#include "core/reporter.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::tensorrt {

/// What the networks, engines and sessions of one opened backend have in common.
struct BackendState {
  Installation* trt;
  /// Null where TensorRT-RTX builds on a machine with no GPU.
  const cuda::Device* device;
  BackendOptions backend;
  LoadOptions load;
  CacheOptions cache;
  Reporter reporter;

  struct Entered {
    cuda::CurrentContext context;
    runtime::BackendLog::Subscription subscription;
  };

  /// Makes the device current and the log the reporter's, for as long as the result lives.
  [[nodiscard]] Entered enter() const {
    return {cuda::CurrentContext(device), trt->log.subscribe(reporter)};
  }
};

}  // namespace trtdyno::tensorrt
