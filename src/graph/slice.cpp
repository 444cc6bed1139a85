#include "graph/slice.hpp"

#include "graph/traversal.hpp"

namespace trtdyno::graph {
namespace {

void add_port(google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>& ports,
              const std::string& value, const GraphIndex& index) {
  onnx::ValueInfoProto& port = *ports.Add();
  port.set_name(value);
  if (const onnx::TypeProto* const type = index.declared_type(value)) {
    *port.mutable_type() = *type;
  } else if (index.type(value) != onnx::TensorProto::UNDEFINED) {
    port.mutable_type()->mutable_tensor_type()->set_elem_type(index.type(value));
  }
}

}  // namespace

onnx::ModelProto slice(const Graph& graph, const GraphIndex& index, int begin, int end,
                       const Names& outputs) {
  const onnx::GraphProto& whole = graph.proto().graph();
  onnx::ModelProto model;
  model.set_ir_version(std::max(graph.proto().ir_version(), kIrWithConstants));
  *model.mutable_opset_import() = graph.proto().opset_import();
  onnx::GraphProto& part = *model.mutable_graph();
  part.set_name("slice");
  part.mutable_node()->Add(whole.node().begin() + begin, whole.node().begin() + end);
  *part.mutable_sparse_initializer() = whole.sparse_initializer();

  std::unordered_set<std::string> present{""};
  for (const auto& sparse : whole.sparse_initializer()) present.insert(sparse.values().name());
  for_each_graph(part, [&](const onnx::GraphProto& inner) {
    for (const auto& input : inner.input()) present.insert(input.name());
    for (const auto& tensor : inner.initializer()) present.insert(tensor.name());
    for (const Node& node : inner.node())
      present.insert(node.output().begin(), node.output().end());
  });
  Names read = outputs;
  for (const Node& node : part.node())
    std::ranges::move(values_read_by(node), std::back_inserter(read));
  for (const std::string& value : read) {
    if (!present.insert(value).second) continue;
    if (const onnx::TensorProto* const literal = index.literal(value)) {
      (*part.add_initializer() = *literal).set_name(value);
    } else {
      add_port(*part.mutable_input(), value, index);
    }
  }
  for (const std::string& value : outputs) add_port(*part.mutable_output(), value, index);
  return model;
}

}  // namespace trtdyno::graph
