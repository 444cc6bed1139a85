#pragma once

#include <vector>

#include "backends/tensorrt/installation.hpp"
#include "backends/tensorrt/precision.hpp"
#include "graph/layer_graph.hpp"
#include "trtdyno/recipe.hpp"

namespace trtdyno::tensorrt {

/// Rejects edits that the release does not offer, without needing the network.
void check_edits(const Installation& trt, const NetworkEdits& edits, const Typing& typing);

/// Whether there is anything to do but for the callback.
bool has_declared_edits(const NetworkEdits& edits);

/// Resolves names and patterns against the network. Rejects an unknown name, with near matches.
std::vector<Edit> plan_edits(const Installation& trt, const NetworkEdits& edits,
                             const graph::LayerGraph& network);

/// An invented INT8 range for every floating-point tensor.
std::vector<Edit> dummy_ranges(const graph::LayerGraph& network);

}  // namespace trtdyno::tensorrt
