
#include "rewrite/folding.hpp"
#include "rewrite/repair/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {
namespace {

/// Of the three operands from `first` on: levels, their scale and their zero point.
std::string dequantised(const Node& node, int first, Rewriter& next, std::int64_t axis = 0) {
  const bool by_axis = next.bytes_of(operand(node, first + 1)) > sizeof(float);
  return next.add("DequantizeLinear",
                  {operand(node, first), operand(node, first + 1), operand(node, first + 2)},
                  by_axis ? Attributes{attribute("axis", axis)} : Attributes{});
}

/// An int32 bias has the product of the two operands' scales.
std::string real_bias(const Node& node, int place, Rewriter& next) {
  if (operand(node, place).empty()) return "";
  return real_values(next, node.input(place),
                     add_folded(next, "Mul", {node.input(1), node.input(4)}), "", -1);
}

/// The Q whose scale and zero point are the node's operands from `first` on.
void finish_quantised(const Node& node, const std::string& real, int first, Rewriter& next) {
  if (operand(node, first).empty()) {
    next.forward(node.output(0), real);
    return;
  }
  next.finish("QuantizeLinear", {real, node.input(first), operand(node, first + 1)});
}

void wrap_runtime_operator(const Node& node, Rewriter& next) {
  const std::string op_type = node.op_type().substr(std::size("QLinear") - 1);
  if (int_attribute(node, "channels_last", 0) != 0) return;
  const Attributes attributes = attributes_but(node, {"channels_last", "opset"});
  Names inputs;
  if (op_type == "Concat") {
    for (int first = 2; first < node.input_size(); first += 3)
      inputs.push_back(dequantised(node, first, next));
    finish_quantised(node, next.add(op_type, inputs, attributes), 0, next);
    return;
  }
  const int count = holds(Names{"Add", "Mul"}, op_type) ? 2 : 1;
  for (int place = 0; place < count; ++place) inputs.push_back(dequantised(node, 3 * place, next));
  finish_quantised(node, next.add(op_type, inputs, attributes), 3 * count, next);
}

/// The DynamicQuantizeLinear whose output at `place` it is.
const Node* dynamic_source(const Rewriter& next, const std::string& value, int place) {
  const Node* const source = next.made_by(value, {"DynamicQuantizeLinear"});
  return source != nullptr && result(*source, place) == value ? source : nullptr;
}

/// The float layer that `sums` times `scales` stand for. Empty if they are not of that kind.
std::string float_layer(const Node& sums, const Node& scales, Rewriter& next) {
  const Node* const left = dynamic_source(next, operand(sums, 0), 0);
  if (left == nullptr || scales.input_size() != 2 || !holds(scales.input(), result(*left, 1)))
    return "";
  const std::string& other = scales.input(scales.input(0) == left->output(1) ? 1 : 0);
  const bool convolves = sums.op_type() == "ConvInteger";
  const Node* const right = dynamic_source(next, operand(sums, 1), 0);
  if (right != nullptr ? other != result(*right, 1) : !next.is_known(other)) return "";
  const std::string weights = right != nullptr ? right->input(0)
                                               : real_values(next, sums.input(1), other,
                                                             operand(sums, 3), convolves ? 0 : -1);
  return next.add(convolves ? "Conv" : "MatMul", {left->input(0), weights}, attributes_but(sums));
}

}  // namespace

void wrap_in_qdq(const Node& node, Rewriter& next) {
  if (!contains(node.op_type(), "Q") || node.input_size() < 2 || !is_lacking(node, next)) return;
  if (is_op(&node, {"QLinearConv", "QLinearMatMul"}) && node.input_size() >= 8) {
    const bool convolves = node.op_type() == "QLinearConv";
    const Names inputs{dequantised(node, 0, next), dequantised(node, 3, next, convolves ? 0 : -1),
                       real_bias(node, 8, next)};
    finish_quantised(node, next.add(convolves ? "Conv" : "MatMul", inputs, attributes_but(node)), 6,
                     next);
  } else if (is_runtime_op(&node, {"QGemm"}) && node.input_size() >= 6) {
    const Names inputs{dequantised(node, 0, next),
                       dequantised(node, 3, next, 1 - int_attribute(node, "transB", 0)),
                       real_bias(node, 6, next)};
    Attributes attributes = attributes_but(node);
    attributes.push_back(real_attribute("beta", real_of(node, "alpha", 1)));
    finish_quantised(node, next.add("Gemm", inputs, attributes), 7, next);
  } else if (is_runtime_op(&node, {"QLinearAdd", "QLinearAveragePool", "QLinearConcat",
                                   "QLinearGlobalAveragePool", "QLinearLeakyRelu", "QLinearMul",
                                   "QLinearSigmoid", "QLinearSoftmax"})) {
    wrap_runtime_operator(node, next);
  } else if (is_runtime_op(&node, {"QuantizeLinear", "DequantizeLinear"}) &&
             next.type_of(operand(node, 2)) != onnx::TensorProto::INT8) {
    next.finish(node.op_type(), {node.input().begin(), node.input().end()}, attributes_but(node));
  }
}

void undo_dynamic_quantisation(const Node& node, Rewriter& next) {
  std::string real;
  if (is_runtime_op(&node, {"DynamicQuantizeMatMul"}) && node.input_size() >= 3) {
    const std::string weights =
        real_values(next, node.input(1), node.input(2), operand(node, 3), -1);
    real = plus(next, next.add("MatMul", {node.input(0), weights}), operand(node, 4));
  } else if (const Node* const source = dynamic_source(next, operand(node, 0), 0);
             source != nullptr && is_runtime_op(&node, {"MatMulIntegerToFloat"}) &&
             next.is_known(operand(node, 1))) {
    const std::string weights =
        real_values(next, node.input(1), operand(node, 3), operand(node, 5), -1);
    real = plus(next, next.add("MatMul", {source->input(0), weights}), operand(node, 6));
  } else if (source != nullptr && is_op(&node, {"DequantizeLinear"}) &&
             operand(node, 1) == result(*source, 1)) {
    real = source->input(0);
  }
  for (int side = 0; side < 2 && real.empty() && is_op(&node, {"Mul"}); ++side) {
    const Node* const cast = next.made_by(operand(node, side), {"Cast"});
    const Node* const scales = next.made_by(operand(node, 1 - side), {"Mul"});
    const Node* const sums =
        cast != nullptr ? next.made_by(cast->input(0), {"MatMulInteger", "ConvInteger"}) : nullptr;
    if (sums != nullptr && scales != nullptr) real = float_layer(*sums, *scales, next);
  }
  if (real.empty()) return;
  next.mark_inexact();
  next.forward(node.output(0), real);
}

}  // namespace trtdyno::rewrite
