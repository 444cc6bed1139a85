#pragma once

#include <optional>
#include <vector>

#include "core/reporter.hpp"
#include "core/signature.hpp"
#include "trtdyno/trtdyno.hpp"

namespace trtdyno::operations {

/// What is to be served, however it came about.
struct Servable {
  Model model;
  Signature signature;
  std::vector<Profile> profiles;
  Names non_linear;
  std::optional<Engine> engine;
  Result result;
};

/// Builds an ONNX model for batches up to `largest` where TensorRT is the backend. ONNX that is
/// served as it is gets an `engine` only if it is to be `measured`.
Servable open_servable(const Model& model, const Options& options, std::int64_t largest,
                       bool measured, const Reporter& reporter);

/// Whether every input and output has a row for each sample, so that requests can be joined and
/// parted.
bool has_rows(const Model& model, const Signature& signature);

}  // namespace trtdyno::operations
