#pragma once

#include <string>

#include "graph/graph.hpp"

namespace trtdyno::graph {

/// What ONNX's full check says against it; empty if nothing. No weight is read.
std::string find_invalidity(const Graph& graph);

/// The lowest IR version that has its opset, its types and its fields.
std::int64_t lowest_ir_version(const Graph& graph);

}  // namespace trtdyno::graph
