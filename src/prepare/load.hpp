#pragma once

#include "prepare/lowering.hpp"
#include "prepare/prepare.hpp"

// The last steps to an Engine.
namespace trtdyno::prepare {

std::shared_ptr<EngineData> start_loading(std::shared_ptr<runtime::Backend> backend,
                                          const runtime::ModelData& model,
                                          const Reporter& reporter);

/// Returns the time that it took.
double load(EngineData& data, const Model& source, const runtime::LoadHints& hints);

/// Lowers, builds and loads. `inputs` is needed only by a backend that builds plans.
void load_onnx(const std::shared_ptr<EngineData>& loaded, const Model& model,
               const Options& options, const Lowering& lowering, const data::InputPlan* inputs);

/// Whether an engine on a GPU could add to what is known of this precision.
bool needs_engine_check(const Lowering& lowering, const Precision& precision);

/// The engine's own verdict replaces the one from the CPU, unless it rests on less.
void add_engine_check(Precision& precision, const Engine& engine, const Lowering& lowering,
                      const Reporter& reporter);

/// The least exact arithmetic that an engine of this model may use.
precision::Arithmetic arithmetic_of(const Model& model, const Engine& engine);

}  // namespace trtdyno::prepare
