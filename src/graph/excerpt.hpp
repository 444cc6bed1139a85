#pragma once

#include <functional>

#include "graph/graph.hpp"

namespace trtdyno::graph {

/// Nodes of the main graph, by their places in it, in order.
using NodePlaces = std::vector<int>;

/// All but the Constants, which go with whichever node reads them.
NodePlaces working_nodes(const Graph& graph);

/// Those of `nodes` that `values` are computed from.
NodePlaces ancestors_of(const Graph& graph, const NodePlaces& nodes, const Names& values);
Names outputs_of(const Graph& graph, int node);

/// Those nodes of a graph that has its types, as a model. What they read from the others is its
/// input. Its outputs are `outputs`, or else what the others read, or nothing does.
Graph excerpt(const Graph& graph, const NodePlaces& nodes, Names outputs = {});

/// Gives an input this shape, in which -1 is free.
void set_input_shape(Graph& graph, const std::string& input, const Shape& shape);
/// Makes an input a constant.
void fix_input(Graph& graph, const std::string& input, Tensor value);

/// One Relu, which any backend builds.
Graph trivial_graph();

}  // namespace trtdyno::graph
