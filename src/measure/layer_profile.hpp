#pragma once

#include <vector>

#include "core/reporter.hpp"
#include "runtime/engine.hpp"
#include "trtdyno/result/timing.hpp"

namespace trtdyno::measure {

/// Times each layer in a session of its own, since profiling slows inference and rules out a CUDA
/// graph. Returns the layers in the order of running.
std::vector<LayerTime> profile_layers(const runtime::Engine& engine, const TensorMap& inputs,
                                      const Reporter& reporter);

}  // namespace trtdyno::measure
