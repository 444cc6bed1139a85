#pragma once

#include "graph/onnx_model.hpp"

// Rewrites that let a model's values be checked.
namespace trtdyno::graph {

/// A value of the main graph that is computed from the inputs.
struct Value {
  std::string name;
  std::string node;
  std::string op_type;
  /// Nothing where it is not known, or is no tensor's.
  std::optional<DType> dtype;
  /// The places in the list of the values that it is computed from.
  std::vector<std::size_t> parents;
};

/// Every such value, each after its parents.
std::vector<Value> list_values(const OnnxModel& model);

/// The model with these values among its outputs. Rejects one whose type is not known.
Rewritten expose(const OnnxModel& model, const Names& values);

/// The model with FP32 wherever it has FP16 or BF16, its inputs and outputs too.
Rewritten widen_to_fp32(const OnnxModel& model);

/// The same, but each such value is rounded to its old type after its node. ONNX Runtime's CPU
/// kernels would keep it in FP32, and so hide what a GPU loses.
Rewritten emulate_half(const OnnxModel& model);

}  // namespace trtdyno::graph
