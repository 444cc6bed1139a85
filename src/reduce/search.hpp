#pragma once

#include <functional>

#include "graph/excerpt.hpp"

namespace trtdyno::reduce {

using graph::NodePlaces;

/// From nodes that fail, a few that still do, with none to spare. `ancestors` gives those of some
/// nodes that the last one is computed from. A single fault takes a trial for each halving.
NodePlaces shrink(NodePlaces nodes, const std::function<bool(const NodePlaces&)>& fails,
                  const std::function<NodePlaces(const NodePlaces&)>& ancestors);

}  // namespace trtdyno::reduce
