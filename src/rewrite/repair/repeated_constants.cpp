// TensorRT 8.5 puts the batch second in attention, and there it reshapes a constant term of the
// queries that it should transpose. So DETR's queries get one another's positions. With a batch of
// one, a constant is the same either way. A Tile is read rightly, but any later folding would make
// it such a constant.
#include "rewrite/repair/rules.hpp"

namespace trtdyno::rewrite {
namespace {

/// What `term`, of three axes, holds for every sample alike. Empty if that is not known.
std::string one_sample_of(const std::string& term, const Shape& extents, Rewriter& next) {
  const Shape one{1, extents[1], extents[2]};
  if (const Node* const repeat = next.producer(term); is_op(repeat, {"Tile", "Expand"})) {
    const std::string& source = repeat->input(0);
    const std::optional<Shape>& own = next.extents_of(source);
    const bool fits = own == one || own == Shape{extents[1], extents[2]};
    return fits && !next.depends_on_inputs(source) ? source : "";
  }
  const std::optional<Tensor> known = next.value_of(term);
  if (!known || known->size() == 0) return "";
  const std::span<const std::byte> all = known->bytes();
  const std::size_t each = all.size() / static_cast<std::size_t>(extents[0]);
  if (!std::ranges::equal(all.subspan(each), all.first(all.size() - each))) return "";
  return next.add_constant(Tensor(known->dtype(), one, all.first(each)));
}

}  // namespace

void broadcast_repeated_constant(const Node& node, Rewriter& next) {
  if (next.target().has(Feature::batched_constants) ||
      !is_op(&node, {"Add", "Sub", "Mul", "Div"}) || node.input_size() != 2)
    return;
  const Shape extents = next.extents_of(node.input(0)).value_or(Shape());
  if (extents.size() != 3 || extents[0] == 1 || next.extents_of(node.input(1)) != extents) return;
  for (const int place : {1, 0}) {
    const std::string one = one_sample_of(node.input(place), extents, next);
    if (one.empty()) continue;
    Node changed = node;
    changed.set_input(place, one);
    next.put(std::move(changed));
    return;
  }
}

}  // namespace trtdyno::rewrite
