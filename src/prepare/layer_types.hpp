#pragma once

#include "runtime/engine.hpp"
#include "trtdyno/result/precision.hpp"

namespace trtdyno::prepare {

/// Fills in `layers` and `not_as_asked` from what an engine tells of itself.
void add_layer_types(Precision& precision, const std::vector<runtime::EngineLayer>& layers);

}  // namespace trtdyno::prepare
