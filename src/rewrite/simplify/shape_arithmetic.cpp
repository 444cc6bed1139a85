
#include "graph/operator_kinds.hpp"
#include "rewrite/simplify/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {

std::optional<Shape> constant_shape_for(const Rewriter& next, const std::string& value,
                                        Shape extents) {
  if (holds(extents, 0)) return std::nullopt;
  const Shape before = next.extents_of(value).value_or(Shape());
  const auto free = std::ranges::count_if(extents, &Symbols::is_symbol);
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (!Symbols::is_symbol(extents[axis])) continue;
    extents[axis] = free > 1 && axis < before.size() && before[axis] == extents[axis] ? 0 : -1;
  }
  // Beside a dimension that may be empty, -1 could stand for anything.
  return free <= 1 || !holds(extents, -1) ? std::optional(extents) : std::nullopt;
}

void simplify_shape_arithmetic(const Node& node, Rewriter& next) {
  if (!is_op(&node, {"Reshape"}) || node.input_size() != 2 || next.is_known(node.input(1))) return;
  const std::optional<Shape> asked = next.symbolic_of(node.input(1));
  const std::optional<Shape> extents = next.extents_of(node.output(0));
  if (!asked || !extents) return;
  std::optional<Shape> shape = constant_shape_for(next, node.input(0), *extents);
  // What was left to -1 before may still be.
  if (const auto rest = std::ranges::find(*asked, -1); !shape && rest != asked->end()) {
    const Shape before = next.extents_of(node.input(0)).value_or(Shape());
    shape = *asked;
    for (std::size_t axis = 0; axis < std::min(before.size(), shape->size()); ++axis) {
      if ((*shape)[axis] == before[axis]) (*shape)[axis] = 0;
    }
    if (std::ranges::any_of(*shape, &Symbols::is_symbol)) return;
  }
  if (shape) next.finish("Reshape", {node.input(0), next.integers(*shape)});
}

}  // namespace trtdyno::rewrite
