#include "graph/precision/steps.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {
namespace {

// From this IR version on, an initialiser need not be an input.
constexpr std::int64_t kIrWithConstants = 4;

template <class Field, class Predicate>
void erase_from(Field& field, Predicate predicate) {
  field.erase(std::remove_if(field.begin(), field.end(), predicate), field.end());
}

/// A Constant's value, or that of an Identity of a constant, as exporters write for equal weights.
std::optional<onnx::TensorProto> value_of(
    const Node& node, const std::unordered_map<std::string, const onnx::TensorProto*>& constants) {
  if (is_op(&node, {"Identity"}) && node.input_size() == 1 && constants.contains(node.input(0)))
    return *constants.at(node.input(0));
  if (!is_op(&node, {"Constant"}) || node.attribute_size() != 1) return std::nullopt;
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
  erase_from(*graph.mutable_node(), [&](const Node& node) {
    std::optional<onnx::TensorProto> value = value_of(node, constants);
    if (!value || value->data_type() != onnx::TensorProto::FLOAT || node.output_size() != 1 ||
        outputs.contains(node.output(0)))
      return false;
    value->set_name(node.output(0));
    constants[node.output(0)] = &(*graph.add_initializer() = std::move(*value));
    return true;
  });
  for (Node& node : *graph.mutable_node()) {
    for (auto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) gather_in(*attribute.mutable_g());
    }
  }
}

}  // namespace

void gather_constants(Editable& model) {
  onnx::GraphProto& graph = *model.proto().mutable_graph();
  gather_in(graph);
  const GraphIndex index(model.proto());
  erase_from(*graph.mutable_input(), [&](const onnx::ValueInfoProto& input) {
    return index.constant(input.name()) != nullptr;
  });
  model.proto().set_ir_version(std::max(model.proto().ir_version(), kIrWithConstants));
}

void remove_unused_constants(onnx::ModelProto& model) {
  const GraphIndex index(model);
  for_each_graph(model, [&](onnx::GraphProto& graph) {
    erase_from(*graph.mutable_initializer(), [&](const onnx::TensorProto& tensor) {
      return index.readers(tensor.name()).empty() && !index.is_output(tensor.name());
    });
  });
}

}  // namespace trtdyno::graph
