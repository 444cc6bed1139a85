#include <onnx/defs/schema.h>

#include "graph/scopes.hpp"
#include "graph/traversal.hpp"
#include "rewrite/repair/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {
namespace {

/// How ONNX itself defines the node, by other operators.
std::optional<onnx::FunctionProto> definition_of(const Node& node, const onnx::OpSchema& schema,
                                                 const Rewriter& next) {
  const auto opset = static_cast<int>(next.source_opset());
  if (const onnx::FunctionProto* const plain =
          schema.HasFunction() ? schema.GetFunction(opset) : nullptr)
    return *plain;
  std::vector<onnx::TypeProto> types;
  for (const std::string& input : node.input()) types.push_back(next.full_type_of(input));
  onnx::FunctionProto body;
  try {
    if (schema.HasContextDependentFunction() &&
        schema.BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(node, types), body,
                                             opset))
      return body;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the node is then refused
  }
  return std::nullopt;
}

void bind_attributes(onnx::GraphProto& body, const Node& call, const onnx::OpSchema& schema) {
  for (Node& node : *body.mutable_node()) {
    for (onnx::AttributeProto& one : *node.mutable_attribute()) {
      if (one.has_g()) bind_attributes(*one.mutable_g(), call, schema);
      if (one.ref_attr_name().empty()) continue;
      const std::string name = one.name();
      const auto* const given = find_attribute(call, one.ref_attr_name());
      one = given != nullptr ? *given : schema.attributes().at(one.ref_attr_name()).default_value;
      one.set_name(name);
    }
    graph::erase_from(*node.mutable_attribute(), [](const auto& one) { return !one.has_type(); });
  }
}

void name_nodes(onnx::GraphProto& body) {
  for (Node& node : *body.mutable_node()) {
    node.set_name(graph::key_of(node));
    for (onnx::GraphProto* inner : graph::subgraphs_of(node)) name_nodes(*inner);
  }
}

/// AffineGrid's definition gives Range lists of one number, which ONNX's own checker refuses.
void give_range_scalars(const Node& node, Rewriter& next) {
  Node range = node;
  for (std::string& input : *range.mutable_input()) {
    if (next.shape_of(input) == Shape{1}) input = reshape(next, input, {});
  }
  if (!std::ranges::equal(range.input(), node.input())) next.put(std::move(range));
}

}  // namespace

void expand_function(const Node& node, Rewriter& next) {
  if (!graph::plain_domain(node.domain()).empty()) return;
  if (next.is_new() && node.op_type() == "Range") {
    give_range_scalars(node, next);
    return;
  }
  const auto schema_at = [&](std::int64_t opset) {
    return onnx::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(opset));
  };
  const onnx::OpSchema* const schema = schema_at(next.source_opset());
  if (schema == nullptr || (!is_lacking(node, next) && schema_at(next.opset()) != nullptr) ||
      node.op_type().starts_with("Sequence") || node.op_type() == "DynamicQuantizeLinear")
    return;
  const std::optional<onnx::FunctionProto> function = definition_of(node, *schema, next);
  if (!function) return;
  onnx::GraphProto body;
  *body.mutable_node() = function->node();
  for (int place = 0; place < std::min(node.output_size(), function->output_size()); ++place)
    body.add_output()->set_name(function->output(place));
  bind_attributes(body, node, *schema);
  graph::make_names_unique(body);
  std::unordered_map<std::string, std::string> names{{"", ""}};
  for (int place = 0; place < function->input_size(); ++place)
    names[function->input(place)] = operand(node, place);
  graph::for_each_name(body, [&](std::string& name) {
    if (!names.contains(name)) names[name] = next.fresh_name(name);
    name = names[name];
  });
  name_nodes(body);
  next.inline_graph(std::move(body));
}

}  // namespace trtdyno::rewrite
