
#include "graph/traversal.hpp"
#include "rewrite/attributes.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::rewrite {
namespace {

using IsChanged = bool (*)(std::int64_t type);

bool is_double(std::int64_t type) { return type == onnx::TensorProto::DOUBLE; }

void retype_as_fp32(onnx::TypeProto& type, IsChanged changes) {
  if (changes(type.tensor_type().elem_type()))
    type.mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
  if (type.has_sequence_type())
    retype_as_fp32(*type.mutable_sequence_type()->mutable_elem_type(), changes);
  if (type.has_optional_type())
    retype_as_fp32(*type.mutable_optional_type()->mutable_elem_type(), changes);
}

Graph to_fp32(Graph graph, IsChanged changes) {
  graph::for_each_tensor(graph.proto(), [&](onnx::TensorProto& tensor) {
    if (changes(tensor.data_type())) graph.derive(tensor, tensor, DType::float32);
  });
  graph::for_each_graph(graph.proto(), [&](onnx::GraphProto& scope) {
    for (auto* values :
         {scope.mutable_input(), scope.mutable_value_info(), scope.mutable_output()}) {
      for (auto& value : *values) {
        if (value.has_type()) retype_as_fp32(*value.mutable_type(), changes);
      }
    }
  });
  graph::for_each_node(graph.proto(), [&](Node& node, bool) {
    for (auto& one : *node.mutable_attribute()) {
      const bool names_type = one.name() == "to" || one.name().ends_with("dtype");
      if (names_type && changes(one.i())) one.set_i(onnx::TensorProto::FLOAT);
    }
  });
  return graph;
}

}  // namespace

Graph widen_to_fp32(Graph graph) { return to_fp32(std::move(graph), graph::is_half); }

Graph narrow_to_fp32(Graph graph) { return to_fp32(std::move(graph), is_double); }

}  // namespace trtdyno::rewrite
