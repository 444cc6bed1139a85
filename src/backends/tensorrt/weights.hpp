// Weights that an engine takes when it is loaded, or streams from the host.
#pragma once

#include <optional>

#include "backends/tensorrt/backend_state.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::tensorrt {

/// Rejects what the release cannot do, or what cannot be read.
void check_weight_options(const Installation& trt, const LoadOptions& options);

/// Refits the engine and sets its budget, as the options ask. Rejects one that would run without
/// its weights. `source` is what the plan was just built from.
void load_weights(const BackendState& state, LoadedEngine& engine, const runtime::ModelData& plan,
                  const std::optional<Model>& source);

}  // namespace trtdyno::tensorrt
