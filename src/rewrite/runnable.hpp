#pragma once

#include "graph/onnx_model.hpp"
#include "graph/serialise.hpp"

namespace trtdyno::rewrite {

/// What a runtime's parser is given: the model, raised first if its opset is older than runtimes
/// accept. It never leads to the user's files, which may have changed since they were hashed.
graph::Serialised runnable(const graph::OnnxModel& model);

}  // namespace trtdyno::rewrite
