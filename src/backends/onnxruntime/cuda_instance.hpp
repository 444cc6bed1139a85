#pragma once

#include <optional>
#include <string>

#include "backends/cuda/device.hpp"
#include "backends/cuda/resources.hpp"
#include "backends/onnxruntime/source.hpp"

namespace trtdyno::ort {

/// One of ONNX Runtime's sessions on the CUDA provider, and the stream that it is tied to.
struct CudaInstance {
  cuda::Stream stream;
  Handle<OrtSession> session{nullptr, nullptr};
  /// Why it cannot replay CUDA graphs, if it cannot.
  std::optional<std::string> graph_obstacle;
};

/// Makes an instance that can replay graphs, unless there is an `obstacle` or one turns up.
/// Rejects a model of which no node would run on the GPU.
CudaInstance create_cuda_instance(const Source& source, const cuda::Device& device,
                                  std::optional<std::string> obstacle, const Reporter& reporter);

}  // namespace trtdyno::ort
