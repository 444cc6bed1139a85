#pragma once

#include "graph/graph.hpp"
#include "rewrite/rewrite.hpp"

namespace trtdyno::rewrite {

/// Removes the nodes, constants and value_info that no output needs, unless the user named them,
/// and an Identity that only gives an output its name. Returns how many nodes went.
std::size_t prune(graph::Graph& graph, const Aim& aim);

}  // namespace trtdyno::rewrite
