#pragma once

#include <onnx/onnx_pb.h>

#include <string>

#include "core/bytes.hpp"

namespace trtdyno::graph {

/// Parses a model but for the data of its large initialisers, which is neither read nor copied.
/// Those are left marked as external, with no location. Rejects anything but a whole model.
onnx::ModelProto parse_skeleton(ByteView bytes, const std::string& label);

}  // namespace trtdyno::graph
