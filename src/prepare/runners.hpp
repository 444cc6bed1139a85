#pragma once

#include "graph/graph.hpp"
#include "rewrite/evaluator.hpp"
#include "tasks/task.hpp"
#include "trtdyno/engine.hpp"
#include "trtdyno/error.hpp"

namespace trtdyno::prepare {

/// `inputs` as `ports` take them, where they were made for a model with other types. A lone input
/// may have any name, and those that no port takes are left out. What else does not fit is left for
/// the engine to reject.
TensorMap adapt_inputs(TensorMap inputs, const std::vector<Port>& ports);

tasks::Runner runner_for(const Engine& engine);

/// The CPU's runtime is absent, or does not take the model, whatever the inputs.
class CannotLoad : public InputError {
 public:
  using InputError::InputError;
};

/// Runs a model on the CPU just as it is. This and the next throw CannotLoad.
tasks::Runner whole_runner(const Model& model, const Reporter& reporter);

/// Runs a graph that has its types on the CPU, a segment at a time, so that only a segment's values
/// are in memory. The task also gets the `exposed` ones, in FP32, and perhaps others.
tasks::Runner cpu_runner(const graph::Graph& graph, const Names& exposed, const Reporter& reporter);

/// Of the runtime that those use; empty if there is none.
std::string cpu_runtime_version();

/// Computes nodes with that runtime, which it starts when it first needs it.
rewrite::Evaluator cpu_evaluator();

}  // namespace trtdyno::prepare
