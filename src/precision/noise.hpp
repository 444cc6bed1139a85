// What rounding to INT8 does to each layer's output, from the statistics of its channels.
#pragma once

#include "graph/graph.hpp"
#include "precision/statistics.hpp"

namespace trtdyno::precision {

/// The layers' inputs and outputs, with nothing seen yet.
ChannelTable channels_to_observe(const graph::Graph& graph);

/// Chooses, for each value that products read, how much of its channels'
/// imbalance to move into their weights (SmoothQuant: Xiao and others, 2023).
Divisors choose_smoothing(const graph::Graph& graph, const ChannelTable& channels);

/// Fills in `means`, `noise` and `result_peaks`, once the ranges and the smoothing are known.
void estimate_noise(const graph::Graph& graph, const ChannelTable& channels,
                    Calibration& calibration);

}  // namespace trtdyno::precision
