#pragma once

#include <string>
#include <unordered_map>

#include "graph/graph.hpp"

namespace trtdyno::graph {

/// A node as messages name it, `TopK "select"`, by a value's name.
using NodeByValue = std::unordered_map<std::string, std::string>;

/// For each value that has any, a node whose work depends on it: through a shape, a loop, a branch
/// or non-maximum suppression.
NodeByValue nodes_driven_by_values(const onnx::ModelProto& model);

/// For each value that has any, a node before it that draws random numbers.
NodeByValue random_sources(const onnx::ModelProto& model);

/// For each value that has any, a node before it that picks or orders rows by their values.
NodeByValue selecting_sources(const onnx::ModelProto& model);

}  // namespace trtdyno::graph
