
#include "rewrite/repair/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {
namespace {

constexpr double kUsualEpsilon = 1e-5;

void spell_out_layer_norm(const Node& node, Rewriter& next) {
  const std::size_t rank = next.shape_of(node.input(0)).value_or(Shape()).size();
  std::int64_t axis = int_attribute(node, "axis", -1);
  if (axis >= 0) axis -= static_cast<std::int64_t>(rank);
  const auto is_read = [&](int place) {
    return !result(node, place).empty() && next.count_readers(node.output(place)) > 0;
  };
  if (axis >= 0 || is_read(1) || is_read(2)) return;
  const std::string normal =
      spelled_norm(next, node.input(0), axis, real_of(node, "epsilon", kUsualEpsilon),
                   node.op_type() == "LayerNormalization");
  const std::string scaled = cast_to(next, normal, next.type_of(node.input(1)));
  if (operand(node, 2).empty()) {
    next.finish("Mul", {scaled, node.input(1)});
    return;
  }
  next.finish("Add", {next.add("Mul", {scaled, node.input(1)}), node.input(2)});
}

/// Also an instance norm, whose groups are its channels.
void spell_out_group_norm(const Node& node, Rewriter& next) {
  const Shape shape = next.shape_of(node.input(0)).value_or(Shape());
  if (shape.size() < 2 || node.input_size() != 3) return;
  const std::int64_t groups = int_attribute(node, "num_groups", 0);
  const std::string normal = spelled_norm(next, reshape(next, node.input(0), {0, groups, -1}), -1,
                                          real_of(node, "epsilon", kUsualEpsilon), true);
  const bool by_group = groups > 0 && next.source_opset() < 21;
  const auto as_input = [&](const std::string& value) {
    return next.add("Reshape", {value, next.add("Shape", {node.input(0)})});
  };
  Shape column(by_group ? 2 : shape.size() - 1, 1);
  column[0] = -1;
  const std::string scaled =
      next.add("Mul", {by_group ? normal : as_input(normal), reshape(next, node.input(1), column)});
  const std::string shifted = next.add("Add", {scaled, reshape(next, node.input(2), column)});
  next.forward(node.output(0), by_group ? as_input(shifted) : shifted);
}

}  // namespace

std::string spelled_norm(Rewriter& next, const std::string& value, std::int64_t axis,
                         double epsilon, bool centred) {
  Shape axes = axes_up_to(static_cast<std::size_t>(-axis));
  for (std::int64_t& one : axes) one += axis;
  std::string wide =
      graph::is_half(next.type_of(value)) ? cast_to(next, value, onnx::TensorProto::FLOAT) : value;
  if (centred) wide = next.add("Sub", {wide, reduce(next, "ReduceMean", wide, axes)});
  const std::string variance = reduce(next, "ReduceMean", with_number(next, "Pow", wide, 2), axes);
  const std::string deviation = next.add("Sqrt", {with_number(next, "Add", variance, epsilon)});
  return cast_to(next, next.add("Div", {wide, deviation}), next.type_of(value));
}

void spell_out_norm(const Node& node, Rewriter& next) {
  if (node.input_size() < 2) return;
  const Target& target = next.target();
  const auto& plugins = next.aim().plugins;
  if (is_op(&node, {"LayerNormalization", "RMSNormalization"}) && is_lacking(node, next)) {
    spell_out_layer_norm(node, next);
    return;
  }
  // ONNX Runtime puts this one of its own in ONNX's domain.
  if (node.op_type() == "SimplifiedLayerNormalization" &&
      !(plugins && plugins->contains(node.op_type()))) {
    spell_out_layer_norm(node, next);
    return;
  }
  if (is_op(&node, {"GroupNormalization"}) &&
      (is_lacking(node, next) || next.opset() < next.source_opset() ||
       (next.opset() >= 21 && !target.has(Feature::channel_group_norms)))) {
    spell_out_group_norm(node, next);
    return;
  }
  if (is_op(&node, {"InstanceNormalization"}) && !target.has(Feature::native_instance_norms) &&
      plugins && !plugins->contains(kInstanceNormPlugin))
    spell_out_group_norm(node, next);
}

}  // namespace trtdyno::rewrite
