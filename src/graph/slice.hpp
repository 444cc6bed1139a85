#pragma once

#include "graph/graph_index.hpp"

namespace trtdyno::graph {

inline constexpr int kMostNodesInSlice = 256;
/// From this IR version on, an initialiser need not be an input.
inline constexpr std::int64_t kIrWithConstants = 4;

/// The main graph's nodes from `begin` up to `end` as a model, with the constants that they read.
/// What else they read from outside is its input. `outputs` are theirs, or constants.
onnx::ModelProto slice(const Graph& graph, const GraphIndex& index, int begin, int end,
                       const Names& outputs);

}  // namespace trtdyno::graph
