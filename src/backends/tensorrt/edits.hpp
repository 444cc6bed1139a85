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

/// Sets the INT8 range of each tensor in `ranges` or, if there are none, invents one for all.
std::vector<Edit> range_edits(const graph::LayerGraph& network,
                              const std::map<std::string, double>& ranges);

/// Pins the layers that give these values, and those that the parser added to compute them.
std::vector<Edit> fp32_edits(const Installation& trt, const graph::LayerGraph& network,
                             const Names& values);

}  // namespace trtdyno::tensorrt
