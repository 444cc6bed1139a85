
#include "graph/traversal.hpp"
#include "rewrite/folding.hpp"
#include "rewrite/repair/rules.hpp"
#include "rewrite/shapes.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {

bool is_lacking(const Node& node, const Rewriter& next) {
  if (next.aim().plugins && next.aim().plugins->contains(node.op_type())) return false;
  return !graph::plain_domain(node.domain()).empty() || !next.target().has_operator(node.op_type());
}

void fold_needed_constants(const Node& node, Rewriter& next) {
  const auto is_known = std::bind_front(&Rewriter::is_known, &next);
  if ((next.is_new() || is_lacking(node, next)) && std::ranges::all_of(node.output(), is_known)) {
    fold_constants(node, next);
    return;
  }
  for (int place = 0; place < node.input_size(); ++place) {
    if (next.constant(node.input(place)) != nullptr || !is_known(node.input(place)) ||
        !next.target().needs_constant(node.op_type(), place))
      continue;
    Node fixed = node;
    if (std::optional<Tensor> value = next.value_of(node.input(place)))
      fixed.set_input(place, next.add_constant(std::move(*value)));
    next.put(std::move(fixed));
    return;
  }
}

/// TensorRT 8 knows weights by their address, so an empty shape collides with a layer's absent
/// weights: "Weights of same values but of different types".
void fold_scalar_of_shape(const Node& node, Rewriter& next) {
  if (is_op(&node, {"ConstantOfShape"}) && !next.target().has(Feature::empty_shapes) &&
      next.bytes_of(node.input(0)) == 0U && next.is_known(node.output(0)))
    fold_constants(node, next);
}

void take_known_branch(const Node& node, Rewriter& next) {
  if (!is_op(&node, {"If"})) return;
  const std::optional<double> condition = number_in(next, operand(node, 0));
  if (!condition) return;
  if (const auto* const branch =
          find_attribute(node, *condition != 0 ? "then_branch" : "else_branch"))
    next.inline_graph(branch->g());
}

RuleBody give_squeeze_axes(const Graph& source, Evaluator& evaluator) {
  using Bounds = std::array<std::map<std::string, Shape>, 2>;
  return [&source, &evaluator, bounds = std::make_shared<std::optional<Bounds>>()](const Node& node,
                                                                                   Rewriter& next) {
    if (!is_op(&node, {"Squeeze"}) || node.input().empty() || !operand(node, 1).empty() ||
        find_attribute(node, "axes") != nullptr || next.bytes_of(node.input(0)))
      return;
    if (!*bounds)
      *bounds = Bounds{shapes_at(source, next.aim().shapes, &ShapeRange::min, evaluator),
                       shapes_at(source, next.aim().shapes, &ShapeRange::max, evaluator)};
    auto& [least, most] = **bounds;  // NOLINT(bugprone-unchecked-optional-access)
    const Shape& low = least[node.input(0)];
    const Shape& high = most[node.input(0)];
    if (low.empty() || low.size() != high.size() || holds(low, -1)) return;
    Shape axes;
    for (std::size_t axis = 0; axis < low.size(); ++axis) {
      if (low[axis] <= 1 && low[axis] != high[axis]) return;
      if (low[axis] == 1) axes.push_back(static_cast<std::int64_t>(axis));
    }
    if (axes.empty()) {
      next.forward(node.output(0), node.input(0));
      return;
    }
    next.opset() >= 13 ? next.finish("Squeeze", {node.input(0), next.integers(axes)})
                       : next.finish("Squeeze", {node.input(0)}, {attribute("axes", axes)});
  };
}

}  // namespace trtdyno::rewrite
