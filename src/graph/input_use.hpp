#pragma once

#include <onnx/onnx_pb.h>

#include <vector>

#include "core/signature.hpp"

namespace trtdyno::graph {

/// Sets each input's `use` by following its values through the graph, subgraphs and functions.
void trace_input_use(const onnx::ModelProto& model, std::vector<Port>& inputs);

}  // namespace trtdyno::graph
