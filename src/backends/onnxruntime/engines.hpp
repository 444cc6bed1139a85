#pragma once

#include <memory>

#include "backends/cuda/device.hpp"
#include "backends/onnxruntime/source.hpp"
#include "runtime/engine.hpp"

namespace trtdyno::ort {

std::shared_ptr<const runtime::Engine> load_on_cpu(Source source);

/// Fails unless the CUDA provider and the libraries that it needs can be loaded.
void check_cuda_provider(const Library& ort, const cuda::Device& device);

/// Rejects a model of which no node would run on the GPU.
std::shared_ptr<const runtime::Engine> load_on_gpu(Source source, const cuda::Device& device,
                                                   const Reporter& reporter);

/// Each node's times from the text of a profile that ONNX Runtime wrote.
std::vector<runtime::LayerSamples> read_profile(std::string_view json, const Names& onnx_nodes);

}  // namespace trtdyno::ort
