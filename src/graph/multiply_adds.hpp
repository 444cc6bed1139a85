#pragma once

#include <functional>
#include <optional>

#include "graph/graph_index.hpp"

namespace trtdyno::graph {

using ShapeOf = std::function<std::optional<Shape>(const std::string& value)>;

/// As the graph declares it, with 1 for a free first axis. Nothing if any other is not known.
std::optional<Shape> declared_shape(const std::string& value, const GraphIndex& index);

/// Of a convolution, a product or an attention; 0 for any other node. Nothing if a shape is not
/// known.
std::optional<double> multiply_adds(const Node& node, const ShapeOf& shape_of);

}  // namespace trtdyno::graph
