#pragma once

#include "backends/tensorrt/driver.hpp"
#include "core/json.hpp"

// The driver's structures, as the dictionaries that the Python half reads and writes.
namespace trtdyno::tensorrt {

// NOLINTBEGIN
NLOHMANN_JSON_SERIALIZE_ENUM(Edit::Action,
                             {{Edit::Action::mark_output, "mark_output"},
                              {Edit::Action::unmark_output, "unmark_output"},
                              {Edit::Action::mark_debug, "mark_debug"},
                              {Edit::Action::mark_unfused_debug, "mark_unfused_debug"},
                              {Edit::Action::layer_precision, "layer_precision"},
                              {Edit::Action::tensor_type, "tensor_type"},
                              {Edit::Action::tensor_formats, "tensor_formats"},
                              {Edit::Action::range, "range"}})
// NOLINTEND

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Offer, enums, optimization_level, progress, debug_tensors,
                                   debug_unfused, dynamic_plugins, host_code, runtime_cache)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NetworkTensor, name, dtype, shape, shape_tensor)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NetworkLayer, name, type, inputs, outputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NetworkPorts, inputs, outputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Edit, action, target, arguments)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProfileEntry, input, values, range)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BuilderSettings, flags, memory_pools, tactic_sources,
                                   preview_features, optimization_level, profiling_verbosity,
                                   hardware_compatibility, compute_capabilities, dla_core, profiles)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EngineTensor, name, dtype, shape, input, on_host, shape_tensor,
                                   format, vector_axis, lanes, ranges)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EngineDescription, tensors, profiles, activation_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RuntimeSettings, dla_core, allow_host_code, lean_runtime)

}  // namespace trtdyno::tensorrt
