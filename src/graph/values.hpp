#pragma once

#include "core/text.hpp"
#include "graph/graph.hpp"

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
std::vector<Value> list_values(Graph graph);

Names output_names(const Graph& graph);

/// The graph's FP32 inputs, and the FP32 values that depend on its inputs.
Names float_values(const Graph& graph);

}  // namespace trtdyno::graph
