#pragma once

#include "graph/graph.hpp"
#include "tasks/task.hpp"
#include "trtdyno/engine.hpp"

namespace trtdyno::prepare {

/// `inputs` as `ports` take them, where they were made for a model with other types. A lone input
/// may have any name, and those that no port takes are left out. What else does not fit is left for
/// the engine to reject.
TensorMap adapt_inputs(TensorMap inputs, const std::vector<Port>& ports);

tasks::Runner runner_for(const Engine& engine);

/// Runs a graph that has its types on the CPU, a segment at a time, so that only a segment's values
/// are in memory. The task also gets the `exposed` ones, in FP32, and perhaps others.
tasks::Runner cpu_runner(const graph::Graph& graph, const Names& exposed, const Reporter& reporter);

}  // namespace trtdyno::prepare
