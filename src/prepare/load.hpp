#pragma once

#include "prepare/lowering.hpp"
#include "prepare/prepare.hpp"

// The last steps to an Engine.
namespace trtdyno::prepare {

std::shared_ptr<EngineData> start_loading(std::shared_ptr<runtime::Backend> backend,
                                          const runtime::ModelData& model,
                                          const Reporter& reporter);

/// Returns the time that it took.
double load(EngineData& data, const runtime::ModelData& model, const runtime::LoadHints& hints);

/// Lowers, builds and loads. `inputs` is needed only by a backend that builds plans.
void load_onnx(EngineData& data, const Model& model, const Options& options,
               const Lowering& lowering, const data::InputPlan* inputs);

}  // namespace trtdyno::prepare
