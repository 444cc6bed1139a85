#pragma once

#include "graph/precision/steps.hpp"

namespace trtdyno::graph {

/// Where Q/DQ go, in the main graph.
struct QdqPlan {
  /// The nodes whose weights, their second input, are quantised, with the output channels' axis.
  std::unordered_map<const Node*, std::int64_t> weights;
  /// For each node, the values that it reads through Q/DQ.
  std::unordered_map<const Node*, Names> reads;
  Ranges ranges;
  std::vector<KeptNode> kept;
};

/// `target.narrow` is set.
QdqPlan plan_qdq(const onnx::ModelProto& model, const GraphIndex& index, const Target& target);

}  // namespace trtdyno::graph
