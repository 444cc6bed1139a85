#include <onnx/defs/schema.h>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "graph/traversal.hpp"
#include "precision/steps.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::precision {
namespace {

using Schema = onnx::OpSchema;

/// For a model that has only other domains' operators.
constexpr int kUsualOpset = 13;
/// Brings Q/DQ on 16-bit values.
constexpr int kHalfQdqOpset = 19;
/// Brings BF16 to convolutions and pooling. No operator gains a 16-bit type that matters later.
constexpr int kLastUsefulOpset = 22;

const Schema::FormalParameter& formal(const std::vector<Schema::FormalParameter>& all, int place) {
  return all.at(std::min(static_cast<std::size_t>(place), all.size() - 1));
}

bool allows(const Schema::FormalParameter& parameter, DType half) {
  const std::string wanted = fmt::format("tensor({})", to_string(half));
  return std::ranges::any_of(parameter.GetTypes(),
                             [&](const std::string* type) { return *type == wanted; });
}

/// Operands that steer an operator, and are no data.
bool is_setting(const Node& node, int input) {
  return input > 0 && is_op(&node, {"Resize", "Upsample", "Dropout"});
}

bool takes(const Node& node, int opset, DType half) {
  const Schema* const schema =
      onnx::OpSchemaRegistry::Schema(node.op_type(), opset, graph::plain_domain(node.domain()));
  const auto fits = [&](const Schema::FormalParameter& parameter) {
    return allows(parameter, half);
  };
  return schema != nullptr && std::ranges::any_of(schema->inputs(), fits);
}

int opset_for_half(const Graph& graph, DType half) {
  const GraphIndex index(graph);
  const auto current = static_cast<int>(graph::opset_of(graph.proto()));
  int needed = 0;
  for (const Node* node : index.nodes()) {
    const auto is_float = [&](const std::string& input) { return index.is_float(input); };
    if (std::ranges::none_of(node->input(), is_float) ||
        !graph::plain_domain(node->domain()).empty() || !takes(*node, kLastUsefulOpset, half))
      continue;
    int opset = current;
    while (opset < kLastUsefulOpset && !takes(*node, opset, half)) ++opset;
    needed = std::max(needed, opset);
  }
  return needed;
}

bool is_typed(const Node& node, const GraphIndex& index) {
  const auto known = [&](const std::string& value) {
    return value.empty() || index.type(value) != onnx::TensorProto::UNDEFINED;
  };
  // An output that nothing reads may have no type.
  const auto known_or_idle = [&](const std::string& value) {
    return known(value) || (index.readers(value).empty() && !index.is_output(value));
  };
  return std::ranges::all_of(node.input(), known) &&
         std::ranges::all_of(node.output(), known_or_idle);
}

HalfForm form_in(const Schema& schema, const Node& node, const GraphIndex& index, DType half) {
  HalfForm form;
  std::set<std::string> changed;
  for (int place = 0; place < node.input_size(); ++place) {
    const Schema::FormalParameter& parameter = formal(schema.inputs(), place);
    form.inputs.push_back(index.is_float(node.input(place)) && allows(parameter, half) &&
                          !is_setting(node, place));
    if (form.inputs.back()) changed.insert(parameter.GetTypeStr());
  }
  // These take their result's type from an attribute, which is rewritten, or from their scale.
  const bool follows = is_op(&node, {"Cast", "ConstantOfShape"}) ||
                       (is_op(&node, {"DequantizeLinear"}) && !changed.empty());
  for (int place = 0; place < node.output_size(); ++place) {
    const Schema::FormalParameter& parameter = formal(schema.outputs(), place);
    const bool is_float = index.is_float(node.output(place));
    form.outputs.push_back(is_float && allows(parameter, half) &&
                           (follows || changed.contains(parameter.GetTypeStr())));
    // Layer normalisation's statistics stay in FP32 anyway.
    if (is_float && !form.outputs.back() && !(place > 0 && is_op(&node, {"LayerNormalization"})))
      changed.clear();
  }
  if (changed.empty() && !holds(form.outputs, true))
    form.obstacle = fmt::format("the operator has no {} form", uppercase(traits(half).short_name));
  return form;
}

}  // namespace

Graph raise_for(Graph graph, const Request& request) {
  int required = request.half != nullptr ? request.half->opset : 0;
  if (request.quantised != nullptr)
    required = std::max(request.quantised->opset, request.half != nullptr ? kHalfQdqOpset : 0);
  const std::int64_t current = graph::opset_of(graph.proto());
  const int wanted =
      std::max({required, current == 0 ? kUsualOpset : 0,
                request.half != nullptr ? opset_for_half(graph, request.half->dtype) : 0});
  if (wanted <= current) return graph;
  try {
    Graph raised = rewrite::gather_constants(rewrite::raise_opset(graph, wanted));
    raised.infer_types();
    return raised;
  } catch (const rewrite::OpsetError& error) {
    if (required <= current) return graph;
    reject(
        "this precision needs opset {}, and converting the model from {} failed ({}); export it "
        "with that opset",
        wanted, current, error.what());
  }
}

HalfForm half_form(const Node& node, const GraphIndex& index, const Graph& graph, DType half) {
  const Schema* const schema = onnx::OpSchemaRegistry::Schema(
      node.op_type(), static_cast<int>(graph::opset_of(graph.proto(), node.domain())),
      graph::plain_domain(node.domain()));
  if (schema == nullptr) return {.obstacle = "ONNX does not define the operator"};
  if (is_op(&node, {"If", "Loop", "Scan"}))
    return {.obstacle = "values enter and leave a subgraph in their own types"};
  if (is_op(&node, {"BitCast"})) return {.obstacle = "it reads its operand's bits"};
  if (!is_typed(node, index) || (schema->inputs().empty() && node.input_size() > 0))
    return {.obstacle = "an operand is no tensor, or its type is not known"};
  return form_in(*schema, node, index, half);
}

}  // namespace trtdyno::precision
