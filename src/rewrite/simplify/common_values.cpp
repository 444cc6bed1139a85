
#include <fmt/format.h>

#include "graph/traversal.hpp"
#include "rewrite/simplify/rules.hpp"

namespace trtdyno::rewrite {
namespace {

std::string text_of_numbers(const Shape& numbers) {
  return std::string(as_text(std::as_bytes(std::span(numbers))));
}

/// What tells a value from every other: a small constant's contents, or else its name.
std::string identity_of(const std::string& value, const Rewriter& next) {
  const std::optional<Tensor> known =
      next.bytes_of(value).value_or(SIZE_MAX) <= graph::kLargestInside ? next.value_of(value)
                                                                       : std::nullopt;
  if (!known) return "name " + value;
  return fmt::format("{} {} {}", next.type_of(value), format_shape(known->shape()),
                     as_text(known->bytes()));
}

/// Empty for a node that must not stand for another. Each Q/DQ pair is placed for its own reader.
std::string identity_of(const Node& node, const Rewriter& next) {
  if (!graph::plain_domain(node.domain()).empty() || node.op_type().starts_with("Random") ||
      (contains(node.op_type(), "uantizeLinear") && !next.is_new()) || holds(node.output(), "") ||
      is_op(&node, {"Bernoulli", "Dropout", "If", "Loop", "Multinomial", "Scan", "SequenceMap"}))
    return "";
  if (node.output_size() == 1 && !next.is_known(node.output(0))) {
    if (const std::optional<Shape> extents = next.symbolic_of(node.output(0)))
      return format_shape(next.shape_of(node.output(0)).value_or(Shape())) + " " +
             text_of_numbers(*extents);
  }
  Node bare;
  bare.set_op_type(node.op_type());
  *bare.mutable_attribute() = node.attribute();
  std::ranges::sort(*bare.mutable_attribute(), {}, &onnx::AttributeProto::name);
  for (const std::string& input : node.input()) bare.add_input(identity_of(input, next));
  if (is_op(&node, {"Add", "Mul"})) std::ranges::sort(*bare.mutable_input());
  while (bare.output_size() < node.output_size()) bare.add_output();
  return bare.SerializeAsString();
}

}  // namespace

std::function<void(const Node&, Rewriter&)> share_common_values() {
  using Seen = std::unordered_map<const void*, std::unordered_map<std::string, Names>>;
  return [seen = std::make_shared<Seen>()](const Node& node, Rewriter& next) {
    const std::string identity = identity_of(node, next);
    if (identity.empty()) return;
    const auto [first, added] =
        (*seen)[next.scope()].try_emplace(identity, node.output().begin(), node.output().end());
    for (int place = 0; !added && place < node.output_size(); ++place)
      next.forward(node.output(place), first->second[static_cast<std::size_t>(place)]);
  };
}

}  // namespace trtdyno::rewrite
