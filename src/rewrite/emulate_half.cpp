#include "graph/graph_index.hpp"
#include "graph/traversal.hpp"
#include "rewrite/attributes.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::rewrite {
namespace {

/// `index` has the types from before the widening.
void add_rounding(onnx::GraphProto& scope, graph::GraphIndex& index) {
  google::protobuf::RepeatedPtrField<Node> nodes;
  const auto add_cast = [&](const std::string& from, const std::string& to, int type) {
    Node& node = *nodes.Add() = graph::make_node("Cast", {from}, to);
    node.clear_name();
    graph::set_int_attribute(node, "to", type);
  };
  for (Node& old : *scope.mutable_node()) {
    Node& node = *nodes.Add() = std::move(old);
    for (onnx::GraphProto* inner : graph::subgraphs_of(node)) add_rounding(*inner, index);
    // Rounding there would keep the runtime from folding the weights, and changes them little.
    if (graph::is_op(&node, {"DequantizeLinear"})) continue;
    for (std::string& output : *node.mutable_output()) {
      const int type = index.type(output);
      if (!graph::is_half(type)) continue;
      const std::string value = std::exchange(output, index.fresh_name(output + "_exact"));
      const std::string rounded = index.fresh_name(value + "_rounded");
      index.declare(scope, output, onnx::TensorProto::FLOAT, value);
      add_cast(output, rounded, type);
      add_cast(rounded, value, onnx::TensorProto::FLOAT);
    }
  }
  scope.mutable_node()->Swap(&nodes);
}

}  // namespace

// The rounded values get no type, so that no segment ends between their two casts.
Graph emulate_half(Graph graph) {
  graph.infer_types();
  graph::GraphIndex index(graph);
  Graph wide = widen_to_fp32(graph);
  add_rounding(*wide.proto().mutable_graph(), index);
  return with_port_types(std::move(wide), graph);
}

}  // namespace trtdyno::rewrite
