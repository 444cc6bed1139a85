#include "rewrite/replacement.hpp"

#include <map>
#include <ranges>

#include "graph/traversal.hpp"

namespace trtdyno::rewrite {

std::optional<Shape> Replacement::shape_of(const std::string& value) const {
  if (const onnx::TensorProto* const tensor = index_.constant(value))
    return Shape(tensor->dims().begin(), tensor->dims().end());
  const onnx::TypeProto* const type = index_.declared_type(value);
  if (type == nullptr || !type->tensor_type().has_shape()) return std::nullopt;
  Shape shape;
  for (const auto& extent : type->tensor_type().shape().dim())
    shape.push_back(extent.has_dim_value() ? extent.dim_value() : -1);
  return shape;
}

std::string Replacement::add(const std::string& op_type, const Names& inputs,
                             Attributes attributes) {
  const std::string output = index_.fresh_name(graph::key_of(old_) + "_" + op_type);
  Node& node = nodes.emplace_back(graph::make_node(op_type, inputs, output));
  for (onnx::AttributeProto& one : attributes) *node.add_attribute() = std::move(one);
  return output;
}

std::string Replacement::constant(Tensor value) {
  onnx::TensorProto& tensor = *scope_.add_initializer();
  tensor.set_name(index_.fresh_name(graph::key_of(old_) + "_constant"));
  model_.write(tensor, std::move(value));
  return tensor.name();
}

std::string Replacement::integers(const Shape& values) {
  return constant({DType::int64, {std::ssize(values)}, std::as_bytes(std::span(values))});
}

void Replacement::finish(const std::string& op_type, const Names& inputs, Attributes attributes) {
  add(op_type, inputs, std::move(attributes));
  nodes.back().set_name(old_.name());
  nodes.back().set_output(0, old_.output(0));
}

Node& Replacement::keep() { return nodes.emplace_back(old_); }

std::size_t replace_nodes(Graph& graph,
                          const std::function<void(const Node&, Replacement&)>& replace) {
  graph.infer_types();
  graph::GraphIndex index(graph);
  std::vector<onnx::GraphProto*> scopes;
  graph::for_each_graph(graph.proto(), [&](onnx::GraphProto& scope) { scopes.push_back(&scope); });
  std::unordered_map<const Node*, std::vector<Node>> replaced;
  for (onnx::GraphProto* scope : scopes) {
    for (const Node& node : scope->node()) {
      Replacement replacement(graph, index, *scope, node);
      replace(node, replacement);
      if (!replacement.nodes.empty()) replaced[&node] = std::move(replacement.nodes);
    }
  }
  if (replaced.empty()) return 0;
  // From the innermost, since moving a node moves the graphs in it.
  for (onnx::GraphProto* scope : scopes | std::views::reverse) {
    google::protobuf::RepeatedPtrField<Node> nodes;
    for (Node& node : *scope->mutable_node()) {
      const auto found = replaced.find(&node);
      for (Node& one : found != replaced.end() ? std::span(found->second) : std::span(&node, 1))
        *nodes.Add() = std::move(one);
    }
    scope->mutable_node()->Swap(&nodes);
  }
  graph.forget_types();
  return replaced.size();
}

}  // namespace trtdyno::rewrite
