#pragma once

#include <vector>

#include "core/text.hpp"
#include "graph/graph.hpp"

namespace trtdyno::graph {

/// Nodes that follow one another, as a model of their own. Its inputs are the whole graph's, or
/// outputs of earlier segments.
struct Segment {
  Graph graph;
  /// The values that no later segment reads, of its inputs and outputs.
  Names last_uses;
};

/// ONNX Runtime's and ONNX's time grows faster than a graph's nodes, and they copy its weights. So
/// they get a graph that has its types in segments, whose outputs are what a later one reads, the
/// graph's own, and the `exposed` values.
std::vector<Segment> split_into_segments(const Graph& graph, const Names& exposed);

}  // namespace trtdyno::graph
