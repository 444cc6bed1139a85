#pragma once

#include "accuracy/difference.hpp"
#include "prepare/prepare.hpp"

namespace trtdyno::operations {

/// A set of tensors for each iteration.
using Iterations = std::vector<TensorMap>;

/// The model that is checked, or its reference.
struct Side {
  Model model;
  Options options;
  std::string label;
};

/// The ONNX model, or the one that an engine was built from, in FP32 on the CPU.
Side default_reference(const Model& model);

/// The same side with more of its values among the outputs, and past the engine cache.
Side exposing(Side side, const Names& tensors);

/// Builds or loads a side for inputs that were made for another, whose types may differ.
Engine load_for(const Side& side, const Iterations& inputs, const Reporter& reporter);

Iterations run_all(const Engine& engine, const Iterations& inputs, const Reporter& reporter);

/// The least exact arithmetic that the engine may use.
accuracy::Arithmetic arithmetic_of(const Model& model, const Engine& engine);

}  // namespace trtdyno::operations
