#include <numbers>

#include "rewrite/simplify/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {
namespace {

bool can_write(const Rewriter& next, const char* op_type, std::int64_t since) {
  return next.opset() >= since && (!next.aim().target || next.target().has_operator(op_type));
}

/// The other operand of a node of this type that has `number` as one. Empty if there is none.
std::string beside_number(const Rewriter& next, const std::string& value, const char* op_type,
                          double number) {
  const Node* const node = next.made_by(value, {op_type});
  for (int place = 0; node != nullptr && place < (is_op(node, {"Add", "Mul"}) ? 2 : 1); ++place) {
    if (std::abs(number_in(next, operand(*node, 1 - place)).value_or(NAN) / number - 1) < 1e-6)
      return node->input(place);
  }
  return "";
}

/// The x of 1 + erf(x / √2).
std::string argument_of_curve(const Rewriter& next, const std::string& value) {
  const Node* const erf = next.made_by(beside_number(next, value, "Add", 1), {"Erf"});
  if (erf == nullptr) return "";
  const std::string divided = beside_number(next, erf->input(0), "Div", std::numbers::sqrt2);
  return divided.empty() ? beside_number(next, erf->input(0), "Mul", 1 / std::numbers::sqrt2)
                         : divided;
}

/// The x of a product of x, its curve and a half, which may go with either or with their product.
std::string argument_of_gelu(const Node& product, const Rewriter& next) {
  const auto unhalved = [&](const std::string& value) {
    return beside_number(next, value, "Mul", 0.5);
  };
  std::vector<std::pair<std::string, std::string>> factors;
  for (int side = 0; side < 2; ++side) {
    const std::string& one = product.input(side);
    const std::string& other = product.input(1 - side);
    factors.insert(factors.end(), {{unhalved(one), other}, {one, unhalved(other)}});
    if (const Node* const inner = next.made_by(one, {"Mul"});
        inner != nullptr && number_in(next, other) == 0.5)
      factors.insert(factors.end(), {{operand(*inner, 0), operand(*inner, 1)},
                                     {operand(*inner, 1), operand(*inner, 0)}});
  }
  for (const auto& [x, curve] : factors) {
    if (!x.empty() && argument_of_curve(next, curve) == x) return x;
  }
  return "";
}

void fuse_gelu(const Node& node, Rewriter& next) {
  const std::string x = argument_of_gelu(node, next);
  if (!x.empty() && next.extents_of(x) == next.extents_of(node.output(0))) next.finish("Gelu", {x});
}

/// The operand of a mean that keeps the last axis.
std::string averaged(const Rewriter& next, const std::string& value) {
  const Node* const mean = next.made_by(value, {"ReduceMean"});
  if (mean == nullptr || int_attribute(*mean, "keepdims", 1) == 0) return "";
  const Shape axes = list_of(*mean, "axes", next.integers_of(operand(*mean, 1)).value_or(Shape()));
  const auto rank = std::ssize(next.shape_of(value).value_or(Shape()));
  return axes == Shape{-1} || axes == Shape{rank - 1} ? mean->input(0) : "";
}

void fuse_layer_norm(const Node& node, Rewriter& next) {
  const Node* const scaled = next.made_by(node.input(0), {"Mul"});
  if (scaled == nullptr || scaled->input_size() != 2) return;
  const int side = next.is_known(scaled->input(0)) ? 1 : 0;
  const Node* const normal = next.made_by(scaled->input(side), {"Div"});
  const Node* const root =
      normal != nullptr ? next.made_by(operand(*normal, 1), {"Sqrt"}) : nullptr;
  const Node* const padded = root != nullptr ? next.made_by(root->input(0), {"Add"}) : nullptr;
  if (padded == nullptr) return;
  const Node* const centred = next.made_by(normal->input(0), {"Sub"});
  const std::optional<double> epsilon = number_in(next, operand(*padded, 1));
  if (centred == nullptr || !epsilon || averaged(next, operand(*centred, 1)) != centred->input(0) ||
      beside_number(next, averaged(next, padded->input(0)), "Pow", 2) != normal->input(0))
    return;
  const Shape shape = next.shape_of(centred->input(0)).value_or(Shape());
  const Names weights{scaled->input(1 - side), node.input(1)};
  const auto fits = [&](const std::string& one) {
    return next.is_known(one) && next.shape_of(one) == Shape{shape.back()};
  };
  if (shape.empty() || !std::ranges::all_of(weights, fits) ||
      next.type_of(node.output(0)) != onnx::TensorProto::FLOAT)
    return;
  next.finish("LayerNormalization", {centred->input(0), weights[0], weights[1]},
              {attribute("axis", -1), real_attribute("epsilon", *epsilon)});
}

}  // namespace

void fuse_spelled_operator(const Node& node, Rewriter& next) {
  if (node.input_size() != 2) return;
  if (is_op(&node, {"Mul"}) && can_write(next, "Gelu", 20)) fuse_gelu(node, next);
  if (is_op(&node, {"Add"}) && can_write(next, "LayerNormalization", 17))
    fuse_layer_norm(node, next);
}

}  // namespace trtdyno::rewrite
