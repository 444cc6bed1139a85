// The parser makes these constants in FP32, which a strongly typed 16-bit layer then refuses.
#include "rewrite/attributes.hpp"
#include "rewrite/repair/rules.hpp"

namespace trtdyno::rewrite {
namespace {

void scale_outside(const Node& node, Rewriter& next) {
  const auto scaled = [&](const std::string& value, const char* name) {
    const double factor = real_of(node, name, 1);
    return value.empty() || factor == 1 ? value
                                        : next.add("Mul", {value, next.scalar(factor, value)});
  };
  const Names inputs{scaled(node.input(0), "alpha"), node.input(1),
                     scaled(operand(node, 2), "beta")};
  if (inputs[0] != node.input(0) || inputs[2] != operand(node, 2))
    next.finish("Gemm", inputs, attributes_but(node, {"alpha", "beta"}));
}

void give_zero_states(Node node, Rewriter& next) {
  constexpr int kFirstState = 5;
  const int end = kFirstState + (is_op(&node, {"LSTM"}) ? 2 : 1);
  if ((!operand(node, kFirstState).empty() && !operand(node, end - 1).empty()) ||
      int_attribute(node, "layout", 0) != 0 || int_attribute(node, "hidden_size", 0) == 0)
    return;
  const std::string shape =
      next.add("Concat",
               {next.integers({text_of(node, "direction", "") == "bidirectional" ? 2 : 1}),
                next.add("Gather", {next.add("Shape", {node.input(0)}), next.integers({1})}),
                next.integers({int_attribute(node, "hidden_size", 0)})},
               {attribute("axis", 0)});
  const std::string zeros = next.add("Expand", {next.scalar(0, node.input(0)), shape});
  while (node.input_size() < end) node.add_input("");
  for (int place = kFirstState; place < end; ++place) {
    if (node.input(place).empty()) node.set_input(place, zeros);
  }
  next.put(std::move(node));
}

}  // namespace

void state_half_constants(const Node& node, Rewriter& next) {
  if (!is_op(&node, {"Gemm", "LSTM", "GRU", "RNN"}) || node.input_size() < 2 ||
      !graph::is_half(next.type_of(node.input(0))) || !next.target().has(Feature::strong_typing) ||
      next.target().has(Feature::typed_constants))
    return;
  is_op(&node, {"Gemm"}) ? scale_outside(node, next) : give_zero_states(node, next);
}

}  // namespace trtdyno::rewrite
