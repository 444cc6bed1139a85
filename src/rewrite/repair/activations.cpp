#include <numbers>

#include "rewrite/repair/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {

std::string spelled_gelu(Rewriter& next, const std::string& value, bool by_tanh) {
  std::string curve;
  if (by_tanh) {
    const std::string cube = next.add("Mul", {value, next.add("Mul", {value, value})});
    const std::string sum = next.add("Add", {value, with_number(next, "Mul", cube, 0.044715)});
    curve = next.add("Tanh", {with_number(next, "Mul", sum, std::sqrt(2 / std::numbers::pi))});
  } else {
    curve = next.add("Erf", {with_number(next, "Div", value, std::numbers::sqrt2)});
  }
  return with_number(next, "Mul", next.add("Mul", {value, with_number(next, "Add", curve, 1)}),
                     0.5);
}

void spell_out_activation(const Node& node, Rewriter& next) {
  if (!is_op(&node, {"CastLike", "Gelu", "HardSwish", "Mish"}) || node.input().empty()) return;
  const std::string& value = node.input(0);
  const bool in_bf16 = next.type_of(value) == onnx::TensorProto::BFLOAT16 &&
                       !next.target().has(Feature::activations_in_bf16) &&
                       is_op(&node, {"HardSwish", "Mish"});
  if (!is_lacking(node, next) && !in_bf16) return;
  if (in_bf16) {
    const std::string wide =
        next.add(node.op_type(), {cast_to(next, value, onnx::TensorProto::FLOAT)});
    next.finish("Cast", {wide}, {attribute("to", onnx::TensorProto::BFLOAT16)});
  } else if (node.op_type() == "Gelu") {
    next.forward(node.output(0),
                 spelled_gelu(next, value, text_of(node, "approximate", "") == "tanh"));
  } else if (node.op_type() == "Mish") {
    next.finish("Mul", {value, next.add("Tanh", {next.add("Softplus", {value})})});
  } else if (const int type = next.type_of(operand(node, 1)); type != 0) {
    next.finish("Cast", {value}, {attribute("to", type)});
  }
}

}  // namespace trtdyno::rewrite
