#include "rewrite/simplify/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {
namespace {

constexpr std::int64_t kPhases = 4;

/// Every second row and column of an image, from the first or the second of each.
struct Phase {
  std::string image;
  /// Of the rows and the columns; -1 for those that are not sliced.
  std::array<std::int64_t, 2> starts{-1, -1};

  bool is_whole() const { return starts[0] >= 0 && starts[1] >= 0; }
};

/// From the first of four, where it may count from the last.
std::size_t image_axis(std::int64_t axis) { return static_cast<std::size_t>(axis) % 4; }

/// Returns whether the Slice takes every second row or column to the end, and does no more.
bool add_slice(const Node& slice, const Rewriter& next, Phase& phase) {
  const auto list = [&](int place) {
    return next.integers_of(operand(slice, place)).value_or(Shape());
  };
  const Shape starts = list(1);
  const Shape ends = list(2);
  const Shape axes = list(3);
  const Shape shape = next.shape_of(slice.input(0)).value_or(Shape());
  if (shape.size() != 4 || axes.empty() || starts.size() != axes.size() ||
      ends.size() != axes.size() || list(4) != Shape(axes.size(), 2))
    return false;
  for (std::size_t at = 0; at < axes.size(); ++at) {
    const auto axis = image_axis(axes[at]);
    if (axis < 2 || phase.starts.at(axis - 2) >= 0 || (starts[at] != 0 && starts[at] != 1) ||
        ends[at] < (shape[axis] < 0 ? INT32_MAX : shape[axis]))
      return false;
    phase.starts.at(axis - 2) = starts[at];
  }
  phase.image = slice.input(0);
  return true;
}

std::optional<Phase> phase_of(const std::string& value, const Rewriter& next) {
  Phase phase{value};
  while (!phase.is_whole()) {
    const Node* const slice = next.made_by(phase.image, {"Slice"});
    if (slice == nullptr || !add_slice(*slice, next, phase)) return std::nullopt;
  }
  return phase;
}

/// `places` has each phase's place among the channels, row by row.
std::string interleave(const std::string& weights, const Shape& shape, const Shape& places,
                       Rewriter& next) {
  const std::int64_t channels = shape[1] / kPhases;
  const std::string sorted =
      next.add("Gather", {reshape(next, weights, {shape[0], kPhases, -1}), next.integers(places)},
               {attribute("axis", 1)});
  const std::string parted = reshape(next, sorted, {shape[0], 2, 2, channels, shape[2], shape[3]});
  return reshape(next, transpose(next, parted, {0, 3, 4, 1, 5, 2}),
                 {shape[0], channels, 2 * shape[2], 2 * shape[3]});
}

Shape doubled(Shape values) {
  for (std::int64_t& value : values) value *= 2;
  return values;
}

}  // namespace

void fold_space_to_depth(const Node& node, Rewriter& next) {
  if (!is_op(&node, {"Conv"}) || !next.is_known(operand(node, 1)) ||
      int_attribute(node, "group", 1) != 1 || list_of(node, "dilations", {1, 1}) != Shape{1, 1} ||
      text_of(node, "auto_pad", "NOTSET") != "NOTSET")
    return;
  const Node* const concat = next.made_by(node.input(0), {"Concat"});
  const Shape shape = next.shape_of(node.input(1)).value_or(Shape());
  if (concat == nullptr || concat->input_size() != kPhases || shape.size() != 4 ||
      image_axis(int_attribute(*concat, "axis", 0)) != 1)
    return;
  Shape places(kPhases, -1);
  std::string image;
  for (int place = 0; place < kPhases; ++place) {
    const std::optional<Phase> phase = phase_of(concat->input(place), next);
    if (!phase || (place > 0 && phase->image != image)) return;
    image = phase->image;
    places.at(static_cast<std::size_t>(2 * phase->starts[0] + phase->starts[1])) = place;
  }
  if (holds(places, -1)) return;
  Names inputs{image, interleave(node.input(1), shape, places, next)};
  if (!operand(node, 2).empty()) inputs.push_back(node.input(2));
  next.finish("Conv", inputs,
              {attribute("kernel_shape", doubled({shape[2], shape[3]})),
               attribute("strides", doubled(list_of(node, "strides", {1, 1}))),
               attribute("pads", doubled(list_of(node, "pads", {0, 0, 0, 0})))});
}

}  // namespace trtdyno::rewrite
