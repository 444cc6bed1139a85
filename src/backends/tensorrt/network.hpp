#pragma once

#include <memory>

#include "backends/tensorrt/backend_state.hpp"
#include "runtime/backend.hpp"

namespace trtdyno::tensorrt {

/// Parses `model`, or starts an empty network if it is null.
std::unique_ptr<runtime::Network> create_network(const BackendState& state,
                                                 const graph::OnnxModel* model,
                                                 const Recipe& recipe);

}  // namespace trtdyno::tensorrt
