#include "graph/slice.hpp"
#include "graph/traversal.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::rewrite {
namespace {

/// A Constant's value, or that of an Identity of a constant, as exporters write for equal weights.
std::optional<onnx::TensorProto> value_of(
    const graph::Node& node,
    const std::unordered_map<std::string, const onnx::TensorProto*>& constants) {
  if (graph::is_op(&node, {"Identity"}) && node.input_size() == 1 &&
      constants.contains(node.input(0)))
    return *constants.at(node.input(0));
  if (!graph::is_op(&node, {"Constant"}) || node.attribute_size() != 1) return std::nullopt;
  const onnx::AttributeProto& attribute = node.attribute(0);
  if (attribute.name() == "value") return attribute.t();
  if (!attribute.name().starts_with("value_float")) return std::nullopt;
  onnx::TensorProto tensor;
  tensor.set_data_type(onnx::TensorProto::FLOAT);
  *tensor.mutable_float_data() = attribute.floats();
  attribute.name() == "value_float" ? tensor.add_float_data(attribute.f())
                                    : tensor.add_dims(attribute.floats_size());
  return tensor;
}

void gather_in(onnx::GraphProto& graph) {
  std::unordered_map<std::string, const onnx::TensorProto*> constants;
  for (const auto& tensor : graph.initializer()) constants[tensor.name()] = &tensor;
  std::unordered_set<std::string> outputs;
  for (const auto& output : graph.output()) outputs.insert(output.name());
  graph::erase_from(*graph.mutable_node(), [&](const graph::Node& node) {
    std::optional<onnx::TensorProto> value = value_of(node, constants);
    if (!value || value->data_type() != onnx::TensorProto::FLOAT || node.output_size() != 1 ||
        outputs.contains(node.output(0)))
      return false;
    value->set_name(node.output(0));
    constants[node.output(0)] = &(*graph.add_initializer() = std::move(*value));
    return true;
  });
  for (graph::Node& node : *graph.mutable_node()) {
    for (onnx::GraphProto* inner : graph::subgraphs_of(node)) gather_in(*inner);
  }
}

}  // namespace

Graph gather_constants(Graph graph) {
  onnx::ModelProto& model = graph.proto();
  gather_in(*model.mutable_graph());
  std::unordered_set<std::string> constants;
  for (const auto& tensor : model.graph().initializer()) constants.insert(tensor.name());
  graph::erase_from(*model.mutable_graph()->mutable_input(),
                    [&](const auto& input) { return constants.contains(input.name()); });
  model.set_ir_version(std::max(model.ir_version(), graph::kIrWithConstants));
  return graph;
}

}  // namespace trtdyno::rewrite
