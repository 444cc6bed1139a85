
#include "rewrite/simplify/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {
namespace {

bool keeps_extents(const Node& node, int place, const Rewriter& next) {
  const std::optional<Shape>& extents = next.extents_of(node.output(0));
  return extents && extents == next.extents_of(operand(node, place));
}

bool is_all(const std::optional<Shape>& numbers, std::int64_t number) {
  return numbers && std::ranges::count(*numbers, number) == std::ssize(*numbers);
}

bool takes_everything(const Node& slice, const Rewriter& next) {
  if (slice.input_size() < 3 ||
      (!operand(slice, 4).empty() && !is_all(next.integers_of(slice.input(4)), 1)))
    return false;
  const Shape ends = next.integers_of(slice.input(2)).value_or(Shape{0});
  return keeps_extents(slice, 0, next) || (is_all(next.integers_of(slice.input(1)), 0) &&
                                           !ends.empty() && std::ranges::min(ends) >= INT_MAX);
}

/// The place of the operand that the node gives back.
std::optional<int> idle_operand(const Node& node, const Rewriter& next) {
  const int type = next.type_of(node.output(0));
  if (is_op(&node, {"Add", "Sub", "Mul", "Div", "Pow"})) {
    const double neutral = is_op(&node, {"Add", "Sub"}) ? 0 : 1;
    for (int place = 0; place < (is_op(&node, {"Add", "Mul"}) ? 2 : 1); ++place) {
      if (number_in(next, operand(node, 1 - place)) == neutral && keeps_extents(node, place, next))
        return place;
    }
  }
  const bool idle =
      is_op(&node, {"Identity"}) ||
      (is_op(&node, {"Concat", "Split", "Sum"}) && node.input_size() == 1) ||
      (is_op(&node, {"Dropout"}) &&
       (operand(node, 2).empty() || number_in(next, node.input(2)) == 0)) ||
      (is_op(&node, {"Cast", "CastLike"}) && type != 0 && type == next.type_of(node.input(0))) ||
      (is_op(&node, {"Expand", "Flatten", "Reshape", "Tile"}) && keeps_extents(node, 0, next)) ||
      (is_op(&node, {"Slice"}) && takes_everything(node, next)) ||
      (is_op(&node, {"Pad"}) && is_all(next.integers_of(operand(node, 1)), 0)) ||
      (is_op(&node, {"Transpose"}) &&
       std::ranges::is_sorted(order_of(node, next).value_or(Shape{1, 0})));
  return idle ? std::optional(0) : std::nullopt;
}

}  // namespace

void remove_idle_node(const Node& node, Rewriter& next) {
  const auto is_read = [&](const std::string& output) {
    return !output.empty() && next.count_readers(output) > 0;
  };
  if (node.input().empty() ||
      std::any_of(node.output().begin() + 1, node.output().end(), is_read) ||
      (node.op_type() == "Split" && node.output_size() > 1))
    return;
  if (const std::optional<int> place = idle_operand(node, next))
    next.forward(node.output(0), node.input(*place));
}

}  // namespace trtdyno::rewrite
