#pragma once

#include "backends/cuda/device.hpp"
#include "runtime/backend.hpp"
#include "trtdyno/result/explanation.hpp"

namespace trtdyno::explaining {

/// From its clocks, its bus and its architecture. An architecture that is not known has no limit on
/// computing. `tf32` is whether FP32 may use the tensor cores.
DeviceLimits limits_of_gpu(const cuda::Device& gpu, bool tf32);

/// Times a large product and a large sum on a backend that loads ONNX.
DeviceLimits measure_limits(runtime::Backend& backend);

}  // namespace trtdyno::explaining
