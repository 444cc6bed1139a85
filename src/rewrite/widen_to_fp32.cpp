#include "graph/graph_index.hpp"
#include "graph/traversal.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::rewrite {
namespace {

void widen(onnx::TypeProto& type) {
  if (graph::is_half(type.tensor_type().elem_type()))
    type.mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
  if (type.has_sequence_type()) widen(*type.mutable_sequence_type()->mutable_elem_type());
  if (type.has_optional_type()) widen(*type.mutable_optional_type()->mutable_elem_type());
}

}  // namespace

Graph widen_to_fp32(Graph graph) {
  graph::for_each_tensor(graph.proto(), [&](onnx::TensorProto& tensor) {
    if (graph::is_half(tensor.data_type())) graph.derive(tensor, tensor, DType::float32);
  });
  graph::for_each_graph(graph.proto(), [](onnx::GraphProto& scope) {
    for (auto* values :
         {scope.mutable_input(), scope.mutable_value_info(), scope.mutable_output()}) {
      for (auto& value : *values) {
        if (value.has_type()) widen(*value.mutable_type());
      }
    }
  });
  graph::for_each_node(graph.proto(), [](onnx::NodeProto& node, bool) {
    for (auto& attribute : *node.mutable_attribute()) {
      const bool names_type = attribute.name() == "to" || attribute.name().ends_with("dtype");
      if (names_type && graph::is_half(attribute.i())) attribute.set_i(onnx::TensorProto::FLOAT);
    }
  });
  return graph;
}

}  // namespace trtdyno::rewrite
