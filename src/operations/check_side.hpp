#pragma once

#include "prepare/prepare.hpp"
#include "runtime/model_data.hpp"
#include "tasks/output_error.hpp"

namespace trtdyno::operations {

using Batches = std::vector<data::Batch>;

/// The model that is checked, or its reference.
struct Side {
  Model model;
  Options options;
  std::string label;
  prepare::Intent intent{.use = prepare::Use::judge};
};

/// The model that it was made from, or else an ONNX model itself, in FP32 on the CPU. Rejects a
/// quantised model with no such source.
Side default_reference(const Model& model);

/// The same side with more of its values among the outputs, and past the engine cache.
Side exposing(Side side, const Names& tensors);

/// The same side, to be built for inputs that were made for another, whose types may differ.
Side fitted_to(Side side, const Batches& inputs);

Engine load(const Side& side, const Reporter& reporter);

/// Rejects an engine that needs an input which the batch lacks.
void require_inputs(const Engine& engine, const data::Batch& batch);
void run_all(const Engine& engine, const Batches& inputs, tasks::Task& task,
             const Reporter& reporter);

/// The model that `made` records as its `source`, if it is unchanged: where it was, or beside
/// `made`.
std::optional<Model> find_source(const runtime::ModelData& made, const ModelIdentity& source);

}  // namespace trtdyno::operations
