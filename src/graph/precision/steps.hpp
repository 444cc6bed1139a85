#pragma once

#include "graph/precision/conversion.hpp"
#include "graph/precision/graph_index.hpp"

// The steps of a conversion, in their order.
namespace trtdyno::graph {

/// Makes every constant an initialiser, and no initialiser an input.
void gather_constants(Editable& model);

std::int64_t opset_of(const onnx::ModelProto& model, const std::string& domain = "");
/// Converts to the lowest opset in which the model's operators take the target's types. Where that
/// fails, they keep FP32, or it is an error if Q/DQ cannot be written.
void raise_opset(Editable& model, const Target& target);

/// The pinned nodes' types. A pin by name wins over one by operator.
std::unordered_map<const Node*, DType> pinned_nodes(const GraphIndex& index, const Target& target);

void equalise(Editable& model, const Divisors& divisors);

/// Adds Q/DQ in FP32, and to `report` what was left without.
void quantise(Editable& model, const Target& target, Conversion& report);

/// Which of a node's operands become 16-bit if the node does.
struct HalfForm {
  std::vector<bool> inputs;
  std::vector<bool> outputs;
  /// Why it has no such form; empty if it has.
  std::string obstacle;
};

/// From the operator's schema in the model's opset.
HalfForm half_form(const Node& node, const GraphIndex& index, const onnx::ModelProto& model,
                   DType half);

/// Why each node that could be 16-bit, or that touches FP32 and cannot, stays as it is.
using Kept = std::unordered_map<const Node*, std::string>;
Kept choose_kept(const Editable& model, const GraphIndex& index, const Target& target);

void make_half(Editable& model, const Target& target, Conversion& report);

/// Drops the initialisers that nothing reads any more.
void remove_unused_constants(onnx::ModelProto& model);

}  // namespace trtdyno::graph
