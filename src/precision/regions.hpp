#pragma once

#include "core/text.hpp"
#include "graph/graph.hpp"

namespace trtdyno::precision {

/// A convolution or a product, with weights.
struct WeightedLayer {
  std::string label;
  std::string input;
  std::string output;
  /// The multiply-adds for each element of its output.
  double depth = 1;
};

/// Nodes of the main graph that follow one another.
struct Block {
  std::vector<WeightedLayer> layers;
  /// Of all its nodes.
  Names labels;
  Names first_outputs;
  /// Blocks with the same operators and shapes of weights share it.
  std::size_t group = 0;
};

/// Cuts the graph where forks have rejoined, or else after a few layers. None if it has no layer.
std::vector<Block> find_blocks(const graph::Graph& graph);

}  // namespace trtdyno::precision
