#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "graph/traversal.hpp"
#include "precision/steps.hpp"

namespace trtdyno::precision {
namespace {

using Proto = onnx::TensorProto;

/// The names that an FP32 value now has. One of them is what its producer writes.
struct Versions {
  std::string full;
  std::string half;
};

/// One graph that is being rewritten.
struct Scope {
  onnx::GraphProto& graph;
  const Scope* outer;
  google::protobuf::RepeatedPtrField<Node> nodes;
  std::unordered_map<std::string, Versions> versions;
  std::unordered_set<std::string> outputs;

  Versions find(const std::string& value) const {
    const auto found = versions.find(value);
    if (found != versions.end()) return found->second;
    return outer != nullptr ? outer->find(value) : Versions{value, ""};
  }
};

class HalfRewriter {
 public:
  HalfRewriter(Graph& model, const Plan& plan, const HalfNodes& halves)
      : model_(model), plan_(plan), half_(plan.half->dtype), index_(model) {
    for (const Node* node : index_.nodes()) {
      if (!halves.contains(key_of(*node))) continue;
      if (HalfForm form = half_form(*node, index_, model, half_); form.obstacle.empty())
        forms_[node] = std::move(form);
    }
  }

  void rewrite(onnx::GraphProto& graph, const Scope* outer) {
    Scope scope{graph, outer};
    for (auto& input : *graph.mutable_input()) {
      if (!is_half_port(input.name(), scope)) continue;
      scope.versions[input.name()] = {"", input.name()};
      retype(input);
    }
    for (const auto& output : graph.output()) scope.outputs.insert(output.name());
    for (Node& node : *graph.mutable_node()) rewrite(node, scope);
    for (auto& output : *graph.mutable_output()) {
      const bool half = is_half_port(output.name(), scope);
      if (index_.is_float(output.name())) output.set_name(version(output.name(), half, scope));
      if (half) retype(output);
    }
    for (auto& value : *graph.mutable_value_info()) {
      if (scope.find(value.name()).half == value.name()) retype(value);
    }
    // The old nodes stay where the index points, until all graphs are done.
    graph.mutable_node()->Swap(&scope.nodes);
    retired_.push_back(std::move(scope.nodes));
  }

 private:
  bool is_half_port(const std::string& name, const Scope& scope) const {
    return scope.outer == nullptr && plan_.convert_io && index_.is_float(name) &&
           !plan_.exact_ports.contains(name);
  }

  void retype(onnx::ValueInfoProto& value) const {
    if (value.type().tensor_type().elem_type() == Proto::FLOAT)
      value.mutable_type()->mutable_tensor_type()->set_elem_type(traits(half_).onnx);
  }

  std::string other_name(const std::string& value, bool half) {
    return index_.fresh_name(fmt::format("{}_{}", value, half ? traits(half_).short_name : "fp32"));
  }

  void declare(const std::string& name, bool half, const std::string& like, Scope& scope) const {
    index_.declare(scope.graph, name, half ? traits(half_).onnx : Proto::FLOAT, like);
  }

  void add_cast(const std::string& from, const std::string& to, bool half, Scope& scope) {
    Node& node = *scope.nodes.Add() = graph::make_node("Cast", {from}, to);
    node.set_name(index_.fresh_name(to + "_cast"));
    graph::set_int_attribute(node, "to", half ? traits(half_).onnx : Proto::FLOAT);
  }

  /// The name of `value` in the wanted type. It is made once in each graph that needs it.
  std::string version(const std::string& value, bool half, Scope& scope) {
    Versions known = scope.find(value);
    std::string& wanted = half ? known.half : known.full;
    if (!wanted.empty()) return wanted;
    wanted = other_name(value, half);
    if (const Proto* const constant = index_.constant(value)) {
      Proto& copy = *scope.graph.add_initializer();
      copy.set_name(wanted);
      model_.derive(copy, *constant, half_);
    } else {
      add_cast(half ? known.full : known.half, wanted, half, scope);
      declare(wanted, half, value, scope);
    }
    scope.versions[value] = known;
    return wanted;
  }

  void retype_attributes(Node& node) {
    if (is_op(&node, {"Cast"})) graph::set_int_attribute(node, "to", traits(half_).onnx);
    if (int_attribute(node, "output_dtype", 0) == Proto::FLOAT)
      graph::set_int_attribute(node, "output_dtype", traits(half_).onnx);
    if (!is_op(&node, {"ConstantOfShape"})) return;
    onnx::AttributeProto& value =
        node.attribute().empty() ? *node.add_attribute() : *node.mutable_attribute(0);
    const Tensor fill = value.has_t() ? model_.read(value.t()) : Tensor(DType::float32, {1});
    value.set_name("value");
    value.set_type(onnx::AttributeProto::TENSOR);
    model_.write(*value.mutable_t(), cast(fill, half_));
  }

  void rewrite(Node& old, Scope& scope) {
    const auto form = forms_.find(&old);
    const auto halved = [&](const std::vector<bool> HalfForm::* side, int place) {
      return form != forms_.end() && (form->second.*side)[static_cast<std::size_t>(place)];
    };
    for (onnx::GraphProto* inner : graph::subgraphs_of(old)) rewrite(*inner, &scope);
    Node node = old;
    for (int place = 0; place < node.input_size(); ++place) {
      const std::string& input = old.input(place);
      if (!index_.is_float(input)) continue;
      // These take any type, so they take the one that is there.
      const bool any = is_op(&node, {"Shape", "Size", "Cast"});
      node.set_input(
          place,
          version(input, any ? scope.find(input).full.empty() : halved(&HalfForm::inputs, place),
                  scope));
    }
    if (node.output_size() > 0 && halved(&HalfForm::outputs, 0)) retype_attributes(node);
    Node& added = *scope.nodes.Add() = std::move(node);
    for (int place = 0; place < old.output_size(); ++place) {
      if (index_.is_float(old.output(place)))
        name_output(*added.mutable_output(place), halved(&HalfForm::outputs, place), scope);
    }
  }

  /// A value keeps its name, unless a graph's output needs that name for the other type.
  void name_output(std::string& name, bool half, Scope& scope) {
    const std::string value = name;
    std::string other;
    if (scope.outputs.contains(value) && half != is_half_port(value, scope)) {
      other = value;
      name = other_name(value, half);
      add_cast(name, value, !half, scope);
      declare(name, half, value, scope);
    }
    scope.versions[value] = half ? Versions{other, name} : Versions{name, other};
  }

  Graph& model_;
  const Plan& plan_;
  DType half_;
  GraphIndex index_;
  std::unordered_map<const Node*, HalfForm> forms_;
  std::vector<google::protobuf::RepeatedPtrField<Node>> retired_;
};

}  // namespace

void convert_to_half(Graph& graph, const Plan& plan, const HalfNodes& halves) {
  HalfRewriter(graph, plan, halves).rewrite(*graph.proto().mutable_graph(), nullptr);
}

}  // namespace trtdyno::precision
