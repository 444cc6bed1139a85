
#include "rewrite/simplify/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {
namespace {

const Node* reshaping_of(const Rewriter& next, const std::string& value) {
  return next.made_by(value, {"Flatten", "Reshape", "Squeeze", "Unsqueeze"});
}

void merge_transposes(const Node& node, Rewriter& next) {
  const Node* const first = next.made_by(node.input(0), {"Transpose"});
  const std::optional<Shape> inner = first != nullptr ? order_of(*first, next) : std::nullopt;
  std::optional<Shape> order = order_of(node, next);
  if (!inner || !order || inner->size() != order->size()) return;
  for (std::int64_t& axis : *order) axis = (*inner)[static_cast<std::size_t>(axis)];
  next.finish("Transpose", {first->input(0)}, {attribute("perm", *order)});
}

/// PyTorch's default exporter turns attention's keys as Reshape, Transpose and Reshape, where the
/// first joins the leading axes and the last parts them. TensorRT then fuses less.
bool transpose_without_reshapes(const Node& node, const Shape& after, Rewriter& next) {
  const Node* const turn = next.made_by(node.input(0), {"Transpose"});
  const Node* const join = turn != nullptr ? reshaping_of(next, turn->input(0)) : nullptr;
  if (join == nullptr) return false;
  const Shape joined = next.extents_of(turn->input(0)).value_or(Shape());
  const Shape inner = order_of(*turn, next).value_or(Shape());
  const std::int64_t added = std::ssize(after) - std::ssize(joined);
  if (added < 1 || inner.empty() || inner[0] != 0 || joined.size() != inner.size()) return false;
  Shape parted(after.begin(), after.begin() + added + 1);
  parted.insert(parted.end(), joined.begin() + 1, joined.end());
  Shape order = axes_up_to(static_cast<std::size_t>(added));
  for (const std::int64_t axis : inner) order.push_back(axis + added);
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    if (after[axis] != parted[static_cast<std::size_t>(order[axis])]) return false;
  }
  std::string value = join->input(0);
  const Shape before = next.extents_of(value).value_or(Shape());
  if (next.opset() >= 13 && before.size() == parted.size() + 1 && before[0] == 1 &&
      std::ranges::equal(before | std::views::drop(1), parted)) {
    value = next.add("Squeeze", {value, next.integers({0})});
  } else if (before != parted) {
    const std::optional<Shape> shape = constant_shape_for(next, value, parted);
    if (!shape) return false;
    value = reshape(next, value, *shape);
  }
  next.finish("Transpose", {value}, {attribute("perm", order)});
  return true;
}

void merge_reshapes(const Node& node, Rewriter& next) {
  const std::optional<Shape> after = next.extents_of(node.output(0));
  if (!after || transpose_without_reshapes(node, *after, next)) return;
  const Node* const first = reshaping_of(next, node.input(0));
  if (first == nullptr) return;
  if (next.extents_of(first->input(0)) == after) {
    next.forward(node.output(0), first->input(0));
    return;
  }
  if (const std::optional<Shape> shape = constant_shape_for(next, first->input(0), *after);
      shape && next.opset() >= 5)
    next.finish("Reshape", {first->input(0), next.integers(*shape)});
}

}  // namespace

void merge_layout_changes(const Node& node, Rewriter& next) {
  if (node.input().empty()) return;
  if (is_op(&node, {"Transpose"})) merge_transposes(node, next);
  // Extents are left to the rules for shapes.
  if (is_op(&node, {"Flatten", "Reshape", "Squeeze", "Unsqueeze"}) &&
      !next.symbolic_of(node.output(0)))
    merge_reshapes(node, next);
}

/// For a value with as many readers as it has such parts. Their Splits then become one.
void split_instead_of_slices(const Node& node, Rewriter& next) {
  if (!is_op(&node, {"Slice"}) || node.input_size() < 4 || next.opset() < 13 ||
      (!operand(node, 4).empty() && number_in(next, node.input(4)) != 1))
    return;
  const Shape before = next.shape_of(node.input(0)).value_or(Shape());
  const Shape after = next.shape_of(node.output(0)).value_or(Shape());
  const std::optional<double> given = number_in(next, node.input(3));
  const auto start =
      static_cast<std::int64_t>(std::min(number_in(next, node.input(1)).value_or(-1), 1e15));
  if (!given || before.size() < 2 || before.size() != after.size() || start < 0) return;
  const auto axis =
      static_cast<std::size_t>(static_cast<std::int64_t>(*given) + std::ssize(before)) %
      before.size();
  const auto parts = static_cast<std::int64_t>(next.count_readers(node.input(0)));
  if (parts < 3 || after[axis] < 1 || after[axis] * parts != before[axis] ||
      start % after[axis] != 0)
    return;
  const Names split = next.add_several(
      "Split", {node.input(0), next.integers(Shape(static_cast<std::size_t>(parts), after[axis]))},
      {attribute("axis", static_cast<std::int64_t>(axis))}, static_cast<int>(parts));
  next.forward(node.output(0), split.at(static_cast<std::size_t>(start / after[axis])));
}

}  // namespace trtdyno::rewrite
