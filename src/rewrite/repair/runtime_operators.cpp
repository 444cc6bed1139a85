
#include "rewrite/repair/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {

// As ONNX Runtime's docs/ContribOperators.md defines them.
namespace {

constexpr double kRuntimeEpsilon = 1e-12;

void split_fused_matmul(const Node& node, Rewriter& next) {
  Names sides{operand(node, 0), operand(node, 1)};
  for (std::size_t side = 0; side < 2; ++side) {
    const std::string letter = side == 0 ? "A" : "B";
    const bool turns = int_attribute(node, "trans" + letter, 0) != 0;
    const bool turns_batch = int_attribute(node, "transBatch" + letter, 0) != 0;
    if (!turns && !turns_batch) continue;
    Shape order = axes_up_to(next.shape_of(sides[side]).value_or(Shape()).size());
    if (order.empty()) return;
    if (order.size() == 1) continue;
    if (turns_batch) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (turns) std::swap(order.back(), order[order.size() - 2]);
    sides[side] = transpose(next, sides[side], order);
  }
  const double alpha = real_of(node, "alpha", 1);
  if (alpha == 1) {
    next.finish("MatMul", sides);
    return;
  }
  next.forward(node.output(0), with_number(next, "Mul", next.add("MatMul", sides), alpha));
}

void split_fused_layer(const Node& node, Rewriter& next) {
  const std::string activation = text_of(node, "activation", "Identity");
  std::vector<double> numbers;
  if (const auto* const listed = find_attribute(node, "activation_params"))
    numbers.assign(listed->floats().begin(), listed->floats().end());
  for (const char* name : {"activation_alpha", "activation_beta"}) {
    if (const auto* const given = find_attribute(node, name)) numbers.push_back(given->f());
  }
  Attributes own = attributes_but(node);
  std::erase_if(own, [](const auto& one) { return one.name().starts_with("activation"); });
  const std::string layer = next.add(node.op_type().substr(std::size("Fused") - 1),
                                     {operand(node, 0), operand(node, 1), operand(node, 2)}, own);
  Names inputs{plus(next, layer, operand(node, 3))};
  Attributes attributes;
  for (const double number : numbers) {
    activation == "Clip"
        ? inputs.push_back(next.scalar(number, layer))
        : attributes.push_back(real_attribute(attributes.empty() ? "alpha" : "beta", number));
  }
  next.finish(activation, inputs, attributes);
}

void finish_with_layer_norm(const Node& node, const std::string& sum, const std::string& scale,
                            const std::string& shift, Rewriter& next) {
  next.finish("LayerNormalization", {sum, scale, shift},
              {attribute("axis", -1),
               real_attribute("epsilon", real_of(node, "epsilon", kRuntimeEpsilon))});
}

void split_skip_norm(const Node& node, Rewriter& next) {
  for (const int statistic : {1, 2}) {
    if (!result(node, statistic).empty() && next.count_readers(node.output(statistic)) > 0) return;
  }
  const bool centred = node.op_type() == "SkipLayerNormalization";
  const std::string sum =
      plus(next, plus(next, operand(node, 0), operand(node, centred ? 4 : 3)), operand(node, 1));
  next.forward(result(node, 3), sum);
  if (centred) {
    finish_with_layer_norm(node, sum, operand(node, 2), operand(node, 3), next);
    return;
  }
  next.finish("Mul", {spelled_norm(next, sum, -1, real_of(node, "epsilon", kRuntimeEpsilon), false),
                      operand(node, 2)});
}

void split_embedding(const Node& node, Rewriter& next) {
  const std::string ids = operand(node, 0);
  const std::string shape = next.add("Shape", {ids});
  const std::string length = next.add("Gather", {shape, next.integers({1})});
  const std::string positions =
      operand(node, 8).empty()
          ? next.add("Slice", {operand(node, 3), next.integers({0}), length, next.integers({0})})
          : next.add("Gather", {operand(node, 3), operand(node, 8)});
  std::string sum = next.add("Add", {next.add("Gather", {operand(node, 2), ids}), positions});
  if (!operand(node, 1).empty())
    sum = next.add("Add", {sum, next.add("Gather", {operand(node, 4), operand(node, 1)})});
  const std::string mask =
      operand(node, 7).empty() ? with_number(next, "Mul", ids, 0) : operand(node, 7);
  next.forward(result(node, 1),
               next.add("ReduceSum", {mask, next.integers({1})}, {attribute("keepdims", 0)}));
  next.forward(result(node, 2), sum);
  finish_with_layer_norm(node, sum, operand(node, 5), operand(node, 6), next);
}

}  // namespace

void split_fused_operator(const Node& node, Rewriter& next) {
  if (node.domain() != "com.microsoft" || node.input().empty()) return;
  // The parsers go by the operator's name, whatever its domain.
  if (!is_lacking(node, next) || (node.op_type() == "Gelu" && next.target().has_operator("Gelu")))
    return;
  const std::string& value = node.input(0);
  if (is_runtime_op(&node, {"FusedMatMul", "TransposeMatMul"})) {
    split_fused_matmul(node, next);
    return;
  }
  if (is_runtime_op(&node, {"FusedConv", "FusedGemm"})) {
    split_fused_layer(node, next);
    return;
  }
  if (is_runtime_op(&node, {"SkipLayerNormalization", "SkipSimplifiedLayerNormalization"})) {
    split_skip_norm(node, next);
    return;
  }
  if (is_runtime_op(&node, {"EmbedLayerNormalization"})) {
    split_embedding(node, next);
    return;
  }
  if (is_runtime_op(&node, {"Gelu", "BiasGelu", "FastGelu"})) {
    next.forward(node.output(0), spelled_gelu(next, plus(next, value, operand(node, 1)),
                                              node.op_type() == "FastGelu"));
    return;
  }
  if (is_runtime_op(&node, {"QuickGelu"}))
    next.finish("Mul", {value, next.add("Sigmoid", {with_number(next, "Mul", value,
                                                                real_of(node, "alpha", 1.702))})});
}

}  // namespace trtdyno::rewrite
