#include "prepare/layer_types.hpp"

#include <set>

#include "core/text.hpp"
#include "precision/formats.hpp"

namespace trtdyno::prepare {

void add_layer_types(Precision& precision, const std::vector<runtime::EngineLayer>& layers) {
  const Names quantised = precision.conversion.value_or(Conversion{}).quantised;
  std::set<std::string> unseen(quantised.begin(), quantised.end());
  std::vector<KeptNode> wider;
  for (const runtime::EngineLayer& layer : layers) {
    const std::string type = layer.precision.substr(0, layer.precision.find('>'));
    if (type.empty()) continue;
    // A fused stage shows the types at its edges, and a pointwise kernel may name the layer before
    // it.
    const std::string kind = lowercase(layer.type);
    ++precision.layers[kind == "myelin" ? "fused" : type];
    if (!contains(kind, "conv") && !contains(kind, "gemm") && !contains(kind, "matrixmultiply"))
      continue;
    for (const std::string& node : layer.onnx_nodes) {
      if (unseen.erase(node) > 0 &&
          precision::arithmetic_of(type) < precision::Arithmetic::eight_bit)
        wider.push_back({node, layer.type, type, "the builder did not fuse its Q/DQ"});
    }
  }
  precision.not_as_asked = std::move(wider);
}

}  // namespace trtdyno::prepare
