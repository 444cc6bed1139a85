#include "precision/editor.hpp"

namespace trtdyno::precision {

Editor::Editor(Graph& graph, Plan& plan, HalfNodes& halves)
    : model_(graph),
      graph_(*graph.proto().mutable_graph()),
      plan_(plan),
      halves_(halves),
      index_(graph) {
  for (const Node& node : graph_.node()) main_.insert(&node);
}

std::string Editor::add_constant(const std::string& name, Tensor value) {
  onnx::TensorProto& constant = *graph_.add_initializer();
  constant.set_name(index_.fresh_name(name));
  model_.write(constant, std::move(value));
  return constant.name();
}

void Editor::change_constant(const Node& node, int place, std::function<Tensor(Tensor)> change) {
  const onnx::TensorProto& source = *index_.constant(node.input(place));
  onnx::TensorProto& changed = *graph_.add_initializer();
  changed.set_name(index_.fresh_name(source.name() + "_rescaled"));
  model_.derive(changed, source, DType::float32, std::move(change));
  set_input(node, place, changed.name());
}

std::string Editor::multiply(const std::string& value, Tensor gains, const Node& reader) {
  const std::string constant = add_constant(value + "_gains", std::move(gains));
  const std::string name = index_.fresh_name(value + "_rescaled");
  added_[&reader].emplace_back(graph::make_node("Mul", {value, constant}, name)).set_name(name);
  index_.declare(graph_, name, onnx::TensorProto::FLOAT, value);
  plan_.nodes[name] = {};
  if (halves_.contains(key_of(reader))) halves_.insert(name);
  return name;
}

std::string Editor::multiply_for_all(const std::string& value, Tensor gains) {
  const std::string name = multiply(value, std::move(gains), *index_.readers(value).front());
  redirect(value, name);
  return name;
}

void Editor::remove(const Node& node, const std::string& value) {
  redirect(key_of(node), value);
  removed_.insert(&node);
}

void Editor::redirect(const std::string& from, const std::string& to) {
  for (const Node* reader : index_.readers(from)) {
    for (int place = 0; place < reader->input_size(); ++place) {
      if (reader->input(place) == from) set_input(*reader, place, to);
    }
  }
}

void Editor::commit() {
  google::protobuf::RepeatedPtrField<Node> nodes;
  for (Node& node : *graph_.mutable_node()) {
    for (Node& first : added_[&node]) *nodes.Add() = std::move(first);
    if (!removed_.contains(&node)) *nodes.Add() = std::move(node);
  }
  graph_.mutable_node()->Swap(&nodes);
}

void set_input(const Node& node, int place, const std::string& value) {
  const_cast<Node&>(node).set_input(place, value);
}

}  // namespace trtdyno::precision
