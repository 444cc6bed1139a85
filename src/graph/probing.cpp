#include "graph/probing.hpp"

#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "graph/precision/graph_index.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {
namespace {

using Proto = onnx::TensorProto;

std::unordered_map<std::string, int> types_in(Editable& model) {
  model.infer_types();
  const onnx::GraphProto& graph = model.proto().graph();
  std::unordered_map<std::string, int> types;
  for (const auto* values : {&graph.input(), &graph.value_info(), &graph.output()}) {
    for (const auto& value : *values) types[value.name()] = value.type().tensor_type().elem_type();
  }
  return types;
}

bool is_half(std::int64_t type) { return type == Proto::FLOAT16 || type == Proto::BFLOAT16; }

void widen(onnx::TypeProto& type) {
  if (is_half(type.tensor_type().elem_type()))
    type.mutable_tensor_type()->set_elem_type(Proto::FLOAT);
  if (type.has_sequence_type()) widen(*type.mutable_sequence_type()->mutable_elem_type());
  if (type.has_optional_type()) widen(*type.mutable_optional_type()->mutable_elem_type());
}

void widen(Editable& editable) {
  for_each_tensor(editable.proto(), [&](Proto& tensor) {
    if (is_half(tensor.data_type()))
      editable.write(tensor, cast(editable.read(tensor), DType::float32));
  });
  for_each_graph(editable.proto(), [](onnx::GraphProto& graph) {
    for (auto* values :
         {graph.mutable_input(), graph.mutable_value_info(), graph.mutable_output()}) {
      for (auto& value : *values) {
        if (value.has_type()) widen(*value.mutable_type());
      }
    }
  });
  for_each_node(editable.proto(), [](onnx::NodeProto& node, bool) {
    for (auto& attribute : *node.mutable_attribute()) {
      const bool names_type = attribute.name() == "to" || attribute.name().ends_with("dtype");
      if (names_type && is_half(attribute.i())) attribute.set_i(Proto::FLOAT);
    }
  });
}

/// `index` has the types from before the widening.
void add_rounding(onnx::GraphProto& graph, GraphIndex& index) {
  google::protobuf::RepeatedPtrField<Node> nodes;
  for (Node& old : *graph.mutable_node()) {
    Node& node = *nodes.Add() = std::move(old);
    for (auto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) add_rounding(*attribute.mutable_g(), index);
    }
    // Rounding there would keep the runtime from folding the weights, and changes them little.
    if (is_op(&node, {"DequantizeLinear"})) continue;
    for (std::string& output : *node.mutable_output()) {
      const int type = index.type(output);
      if (!is_half(type)) continue;
      const std::string value = std::exchange(output, index.fresh_name(output + "_exact"));
      const std::string rounded = index.fresh_name(value + "_rounded");
      set_int_attribute(*nodes.Add() = make_node("Cast", {output}, rounded), "to", type);
      Node& back = *nodes.Add() = make_node("Cast", {rounded}, value);
      back.clear_name();
      set_int_attribute(back, "to", Proto::FLOAT);
    }
  }
  graph.mutable_node()->Swap(&nodes);
}

}  // namespace

std::vector<Value> list_values(const OnnxModel& model) {
  Editable editable(model);
  std::unordered_map<std::string, int> types = types_in(editable);
  const Names inputs = names_of(model.signature.inputs);
  std::unordered_map<std::string, std::size_t> places;
  std::vector<Value> values;
  for (const auto& node : editable.proto().graph().node()) {
    std::vector<std::size_t> parents;
    bool varies = false;
    for (const std::string& name : values_read_by(node)) {
      if (places.contains(name)) parents.push_back(places[name]);
      varies |= places.contains(name) || holds(inputs, name);
    }
    for (const std::string& name : node.output()) {
      if (!varies || name.empty()) continue;
      places[name] = values.size();
      values.push_back({name, node.name(), node.op_type(), dtype_from_onnx(types[name]), parents});
    }
  }
  return values;
}

Rewritten expose(const OnnxModel& model, const Names& values) {
  Editable editable(model);
  onnx::GraphProto& graph = *editable.proto().mutable_graph();
  const auto declared = graph.value_info();
  std::unordered_map<std::string, int> types = types_in(editable);
  *graph.mutable_value_info() = declared;
  for (const std::string& name : values) {
    if (find_named(model.signature.outputs, name) != nullptr) continue;
    if (types[name] == Proto::UNDEFINED)
      reject("the model has no tensor {} whose type is known", quote(name));
    onnx::ValueInfoProto& output = *graph.add_output();
    output.set_name(name);
    output.mutable_type()->mutable_tensor_type()->set_elem_type(types[name]);
  }
  return std::move(editable).finish();
}

Rewritten widen_to_fp32(const OnnxModel& model) {
  Editable editable(model);
  widen(editable);
  return std::move(editable).finish();
}

Rewritten emulate_half(const OnnxModel& model) {
  Editable editable(model);
  editable.infer_types();
  GraphIndex index(editable.proto());
  widen(editable);
  add_rounding(*editable.proto().mutable_graph(), index);
  return std::move(editable).finish();
}

}  // namespace trtdyno::graph
