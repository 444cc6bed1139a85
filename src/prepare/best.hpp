#pragma once

#include "prepare/prepare.hpp"

namespace trtdyno::prepare {

/// The options with "best" replaced by the fastest precision that the backend and its GPU support,
/// and whose outputs match FP32's. Each one's outcome is noted.
Options choose_best(const Model& model, const Options& options, const runtime::Capabilities& can,
                    const Reporter& reporter);

/// The 8-bit types that are worth trying on a backend.
Names narrow_types_for(const runtime::Capabilities& can);

}  // namespace trtdyno::prepare
