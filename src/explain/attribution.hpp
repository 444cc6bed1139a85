#pragma once

#include <vector>

#include "explain/node_work.hpp"
#include "runtime/engine.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::explaining {

/// The profile's layers with their nodes, work and times, which add up to `compute_ms`. `details`
/// may be empty, and so may `work` where the engine's model is not at hand.
Explanation attribute(const std::vector<LayerTime>& profile,
                      const std::vector<runtime::EngineLayer>& details, const ModelWork& work,
                      double compute_ms, DeviceLimits limits);

/// "int8" for "int8>float16".
inline std::string operand_type(const ExplainedLayer& layer) {
  return layer.precision.substr(0, layer.precision.find('>'));
}

/// The time that the layer would take at this share of the device's limits; 0 if they are not
/// known.
double time_at_limits(const ExplainedLayer& layer, double share = 1);

}  // namespace trtdyno::explaining
