#pragma once

#include "core/text.hpp"
#include "graph/graph.hpp"
#include "precision/statistics.hpp"

namespace trtdyno::precision {

/// A value has one scale, so a few strong channels leave the others few levels. Between two
/// convolutions, a channel can be divided in the first and multiplied in the second, at no cost.
/// This shares the imbalance between the values and the weights, as SmoothQuant does.
Divisors choose_divisors(const graph::Graph& graph, const Statistics& statistics);

/// Those that equalise() may change.
Names values_to_equalise(const graph::Graph& graph);

/// The outputs stay as they are. Rejects divisors that do not fit the graph.
graph::Graph equalise(graph::Graph graph, const Divisors& divisors);

/// The values that equalise() changes, with what their channels are divided by.
Divisors rescaled_values(const graph::Graph& graph, const Divisors& divisors);

}  // namespace trtdyno::precision
