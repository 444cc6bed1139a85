#pragma once

#include <string>
#include <vector>

#include "core/text.hpp"
#include "trtdyno/tensor.hpp"

namespace trtdyno::graph {

/// A network as a backend's parser left it: layers of its own kinds, joined by named tensors.
struct LayerGraph {
  struct Layer {
    std::string name;
    std::string type;
    Names inputs;  ///< An empty name is an operand that is not set.
    std::vector<TensorInfo> outputs;
  };

  std::vector<TensorInfo> inputs;
  std::vector<Layer> layers;
  Names outputs;
};

std::string to_text(const LayerGraph& graph);

/// An ONNX file whose operators are the layers' types, in the domain "tensorrt". It has no weights.
std::string to_onnx(const LayerGraph& graph);

}  // namespace trtdyno::graph
