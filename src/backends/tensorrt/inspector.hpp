#pragma once

#include <string_view>
#include <vector>

#include "runtime/engine.hpp"

namespace trtdyno::tensorrt {

/// Reads the engine inspector's JSON, of any release and any profiling verbosity.
///
/// From release 8.6 on, a layer's metadata names its ONNX nodes. Before that, a fused layer's name
/// is made of theirs, and they are recognised among `onnx_nodes`.
std::vector<runtime::EngineLayer> read_layers(std::string_view json, const Names& onnx_nodes);

}  // namespace trtdyno::tensorrt
