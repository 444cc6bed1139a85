#pragma once

#include "rewrite/rewrite.hpp"

namespace trtdyno::rewrite {

/// Fixes each free dimension of an input that has just one size in `shapes`. Returns how many.
std::size_t pin_dimensions(graph::Graph& graph, const Profile& shapes);

/// Takes the name from each dimension that is called "?" or the like, if the inputs have several.
/// A parser would take them for equal. Returns how many.
std::size_t unname_dimensions(graph::Graph& graph);

/// Each value's shape, if the inputs have their `bound` in `shapes`. An extent may still be -1.
std::map<std::string, Shape> shapes_at(graph::Graph graph, const Profile& shapes,
                                       Shape ShapeRange::* bound, Evaluator& evaluator);

}  // namespace trtdyno::rewrite
