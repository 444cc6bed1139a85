#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "trtdyno/export.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"
#include "trtdyno/options/measure.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno {

struct TritonOptions {
  /// The model's name in the repository; by default its file's, without the extension.
  std::string name;
  /// Measures the model, and sets the batching for the most requests within this latency.
  std::optional<Seconds> p99;
  /// For measuring each batch size; 3 s by default.
  std::optional<Seconds> max_time;
};

/// Adds the model to a repository of Triton Inference Server, as a new version. An ONNX model is
/// built first where TensorRT is the backend. `options.inputs.batch` is the largest batch.
TRTDYNO_API Result export_to_triton(const Model& model, const std::filesystem::path& repository,
                                    const Options& options = {}, const TritonOptions& triton = {});

}  // namespace trtdyno
