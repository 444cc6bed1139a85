#pragma once

#include "backends/kinds.hpp"
#include "backends/tensorrt/installation.hpp"

namespace trtdyno::cli::trtexec {

/// The backend in use, whose release sets the defaults.
struct Host {
  std::string backend;
  /// Null for ONNX Runtime, and where TensorRT was not found.
  const tensorrt::Installation* trt = nullptr;

  /// TRTDYNO_BACKEND's, or else the TensorRT that is installed. It starts no GPU.
  static Host find();

  tensorrt::Release release() const { return trt != nullptr ? trt->release : tensorrt::Release{}; }
  bool has_defaults_of_11() const { return release().major >= 11; }
  bool weak_typing() const { return trt != nullptr && trt->offer.weak_typing(); }
  bool on_cpu() const { return backends::runs_on_cpu(backend); }
  bool is_onnxruntime() const {
    const backends::Kind* const kind = backends::find_kind(backend);
    return kind != nullptr && !kind->builds_plans;
  }
};

}  // namespace trtdyno::cli::trtexec
