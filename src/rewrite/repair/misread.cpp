
#include "rewrite/repair/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {
namespace {

void slice_the_shape(const Node& node, Rewriter& next) {
  const std::int64_t start = int_attribute(node, "start", 0);
  const std::int64_t end = int_attribute(node, "end", INT_MAX);
  if (start == 0 && end >= INT_MAX) return;
  next.finish("Slice",
              {next.add("Shape", {node.input(0)}), next.integers({start}), next.integers({end})});
}

void mend_trilu(const Node& node, Rewriter& next) {
  const Attributes upper{attribute("upper", int_attribute(node, "upper", 1))};
  const Names inputs(node.input().begin(), node.input().end());
  if (!next.target().has(Feature::upper_by_default) && find_attribute(node, "upper") == nullptr) {
    next.finish("Trilu", inputs, upper);
    return;
  }
  if (next.target().has(Feature::trilu_of_any_rank) ||
      next.shape_of(inputs[0]).value_or(Shape()).size() <= 3)
    return;
  const std::string shape = next.add("Shape", {inputs[0]});
  const std::string plane =
      next.add("Slice", {shape, next.integers({-2}), next.integers({INT_MAX})});
  const std::string planes = next.add(
      "Reshape",
      {inputs[0], next.add("Concat", {next.integers({-1}), plane}, {attribute("axis", 0)})});
  next.finish("Reshape", {next.add("Trilu", {planes, operand(node, 1)}, upper), shape});
}

}  // namespace

void avoid_misreading(const Node& node, Rewriter& next) {
  if (node.input().empty()) return;
  if (is_op(&node, {"Shape"}) && !next.target().has(Feature::shape_slices)) {
    slice_the_shape(node, next);
    return;
  }
  if (is_op(&node, {"Trilu"})) {
    mend_trilu(node, next);
    return;
  }
  // With no mode, every opset and every parser interpolates linearly.
  if (is_op(&node, {"GridSample"}) && !next.target().has(Feature::new_sampling_modes) &&
      text_of(node, "mode", "") == "linear")
    next.finish("GridSample", {node.input().begin(), node.input().end()},
                attributes_but(node, {"mode"}));
}

}  // namespace trtdyno::rewrite
