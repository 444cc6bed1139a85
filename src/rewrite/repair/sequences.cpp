
#include "rewrite/repair/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {
namespace {

constexpr std::int64_t kLongestSequence = 4096;

std::optional<Names> split_into_elements(const Node& node, Rewriter& next) {
  const Shape shape = next.shape_of(operand(node, 0)).value_or(Shape());
  const std::int64_t axis = int_attribute(node, "axis", 0);
  const bool by_ones = operand(node, 1).empty();
  std::optional<Shape> sizes = by_ones ? Shape{1} : next.integers_of(node.input(1));
  if (!sizes || sizes->empty() || shape.empty()) return std::nullopt;
  if (by_ones || next.shape_of(node.input(1)) == Shape()) {
    const std::int64_t whole =
        shape[static_cast<std::size_t>(axis + std::ssize(shape)) % shape.size()];
    const std::int64_t part = sizes->front();
    if (whole < 1 || part < 1 || whole / part > kLongestSequence) return std::nullopt;
    sizes->assign(static_cast<std::size_t>(whole / part), part);
    if (whole % part != 0) sizes->push_back(whole % part);
  }
  Names parts = next.add_several("Split", {node.input(0), next.integers(*sizes)},
                                 {attribute("axis", axis)}, static_cast<int>(sizes->size()));
  if (!by_ones || int_attribute(node, "keepdims", 1) != 0) return parts;
  for (std::string& part : parts) part = next.add("Squeeze", {part, next.integers({axis})});
  return parts;
}

/// An operand that counts from either end. `otherwise` is for one that is left out.
std::optional<std::ptrdiff_t> place_in(const Names& elements, const std::string& position,
                                       std::ptrdiff_t otherwise, const Rewriter& next) {
  const std::optional<double> given = position.empty() ? otherwise : number_in(next, position);
  if (!given) return std::nullopt;
  const auto place = static_cast<std::ptrdiff_t>(*given) + (*given < 0 ? std::ssize(elements) : 0);
  return place >= 0 && place <= std::ssize(elements) ? std::optional(place) : std::nullopt;
}

/// The sequence that a node makes, from the one that it reads.
std::optional<Names> elements_after(const Node& node, std::optional<Names> elements,
                                    Rewriter& next) {
  if (is_op(&node, {"SplitToSequence"})) return split_into_elements(node, next);
  if (is_op(&node, {"SequenceConstruct", "SequenceEmpty"}))
    return Names(node.input().begin(), node.input().end());
  if (!elements || is_op(&node, {"Identity"})) return elements;
  const bool inserts = is_op(&node, {"SequenceInsert"});
  if (!inserts && !is_op(&node, {"SequenceErase"})) return std::nullopt;
  const auto place = place_in(*elements, operand(node, inserts ? 2 : 1),
                              inserts ? std::ssize(*elements) : -1, next);
  if (!place || (!inserts && *place == std::ssize(*elements))) return std::nullopt;
  inserts ? elements->insert(elements->begin() + *place, operand(node, 1))
          : elements->erase(elements->begin() + *place);
  return elements;
}

void read_elements(const Node& node, Names elements, Rewriter& next) {
  if (is_op(&node, {"SequenceLength"})) {
    next.forward(node.output(0),
                 next.add_constant({DType::int64, {}, tensor_of({std::ssize(elements)}).bytes()}));
  } else if (is_op(&node, {"SequenceAt"})) {
    const auto place = place_in(elements, operand(node, 1), -1, next);
    if (place && *place < std::ssize(elements))
      next.forward(node.output(0), *(elements.begin() + *place));
  } else if (is_op(&node, {"ConcatFromSequence"}) && !elements.empty()) {
    const std::int64_t axis = int_attribute(node, "axis", 0);
    for (std::string& element : elements) {
      if (int_attribute(node, "new_axis", 0) != 0) element = unsqueeze(next, element, {axis});
    }
    next.finish("Concat", elements, {attribute("axis", axis)});
  }
}

}  // namespace

/// The nodes that make a sequence stay, and go once nothing reads them.
RuleBody unpack_sequences() {
  return [sequences = std::make_shared<std::unordered_map<std::string, Names>>()](const Node& node,
                                                                                  Rewriter& next) {
    const auto read = sequences->find(operand(node, 0));
    const std::optional<Names> elements =
        read == sequences->end() ? std::nullopt : std::optional(read->second);
    if (elements) read_elements(node, *elements, next);
    if (auto made = elements_after(node, elements, next))
      (*sequences)[node.output(0)] = std::move(*made);
  };
}

}  // namespace trtdyno::rewrite
