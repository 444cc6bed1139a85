#pragma once

#include "core/reporter.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::prepare {

inline constexpr const char* kFreeBatch = "free-batch";

/// Whether `--batch` asks for another batch than the one that the model was exported with.
bool frees_batch(const Model& model, const Options& options);

/// If so, the model with a free batch, or else the model itself. Rejects one whose samples then
/// do not give the outputs that they gave apart.
Model with_batch_freed(const Model& model, const Options& options, const Reporter& reporter);

}  // namespace trtdyno::prepare
