
#include "core/dtype.hpp"
#include "graph/operator_kinds.hpp"
#include "rewrite/facts.hpp"
#include "trtdyno/error.hpp"

namespace trtdyno::rewrite {
namespace {

using graph::is_op;

/// Shapes, axes and scales are far smaller. Weights are left to the rule that folds them.
constexpr std::size_t kLargestComputed = 16 << 10;

bool must_stay(const Node& node) {
  return node.op_type().starts_with("Random") || contains(node.op_type(), "uantizeLinear") ||
         is_op(&node, {"Bernoulli", "Dropout", "Multinomial"}) ||
         std::ranges::any_of(node.attribute(), &onnx::AttributeProto::has_g);
}

}  // namespace

Evaluator::Kernel Facts::kernel_for(const Node& node) const {
  const std::optional<std::int64_t> opset = must_stay(node) ? std::nullopt : opset_for(node);
  if (!opset) return {};
  std::vector<int> types;
  for (const auto* values : {&node.input(), &node.output()}) {
    for (const std::string& value : *values) {
      if (!value.empty() && !dtype_from_onnx(types.emplace_back(type_of(value)))) return {};
    }
  }
  return evaluator_.kernel_for(node, *opset, types);
}

void Facts::set_value(const std::string& value, Tensor tensor, bool may_have_symbols) {
  set_extents(value, tensor.shape());
  Value& entry = values_[value];
  entry.has_symbols = may_have_symbols && tensor.dtype() == DType::int64 &&
                      std::ranges::any_of(integers_in(tensor), &Symbols::is_symbol);
  entry.computed = std::move(tensor);
}

void Facts::compute_size(const Node& node) {
  const std::optional<Shape> extents = extents_of(node.input(0));
  if (!extents) return;
  if (node.op_type() == "Size") {
    set_value(node.output(0), {DType::int64, {}, tensor_of({symbols_.product(*extents)}).bytes()},
              true);
    return;
  }
  const auto bound = [&, rank = std::ssize(*extents)](const char* name, std::int64_t otherwise) {
    const std::int64_t axis = graph::int_attribute(node, name, otherwise);
    return extents->begin() + std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const auto start = bound("start", 0);
  set_value(node.output(0), tensor_of({start, std::max(start, bound("end", INT_MAX))}), true);
}

/// A symbol stays an extent, which is never negative.
void Facts::multiply_symbols(const Node& node) {
  const std::optional<Shape> left = symbolic_of(node.input(0));
  const std::optional<Shape> right = symbolic_of(node.input(1));
  const std::optional<Shape> shape = shape_of(node.output(0));
  if (!left || !right || !shape || shape->size() > 1 || left->empty() || right->empty() ||
      holds(*shape, -1))
    return;
  Shape made(element_count(*shape));
  for (std::size_t place = 0; place < made.size(); ++place) {
    const std::int64_t a = (*left)[place % left->size()];
    const std::int64_t b = (*right)[place % right->size()];
    const auto one = node.op_type() == "Mul" ? symbols_.product({a, b}) : symbols_.quotient(a, b);
    if (!one || a < 0 || b < 0) return;
    made[place] = *one;
  }
  set_value(node.output(0), {DType::int64, *shape, tensor_of(made).bytes()}, true);
}

/// Whether the node treats its symbols as it would the extents that they stand for.
bool Facts::carries_symbols(const Node& node) const {
  const auto is_negative = [](std::int64_t number) { return number < 0; };
  if (is_op(&node, {"Equal"}))
    return std::ranges::any_of(node.input(), [&](const std::string& input) {
      return std::ranges::all_of(integers_of(input).value_or(Shape{0}), is_negative);
    });
  if (is_op(&node, {"Cast"})) return type_of(node.output(0)) == onnx::TensorProto::INT64;
  if (is_op(&node, {"Concat", "Identity", "Where"})) return true;
  return is_op(&node, {"Expand", "Gather", "Reshape", "Slice", "Split", "Squeeze", "Unsqueeze"}) &&
         std::none_of(node.input().begin() + 1, node.input().end(),
                      [&](const std::string& input) { return at(input).has_symbols; });
}

void Facts::run_kernel(const Node& node, bool symbolic) {
  const Evaluator::Kernel kernel = kernel_for(node);
  if (!kernel) return;
  std::vector<Tensor> inputs;
  for (const std::string& input : node.input()) {
    if (auto tensor = at(input).computed ? at(input).computed : value_of(input))
      inputs.push_back(std::move(*tensor));
  }
  try {
    for (int place = 0; Tensor& output : kernel(std::move(inputs)))
      set_value(node.output(place++), std::move(output), symbolic);
  } catch (const Cancelled&) {
    throw;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): as in a branch that is never taken
  }
}

void Facts::compute(const Node& node) {
  if (node.output().empty() || holds(node.output(), "")) return;
  if (graph::is_size(&node) && node.input_size() == 1) {
    compute_size(node);
    return;
  }
  bool symbolic = false;
  for (const std::string& input : node.input()) {
    if (input.empty()) continue;
    symbolic |= at(input).has_symbols;
    if ((!is_known(input) && !at(input).has_symbols) || bytes_of(input) > kLargestComputed) return;
  }
  if (symbolic && is_op(&node, {"Mul", "Div"}) && node.input_size() == 2) {
    multiply_symbols(node);
    return;
  }
  if (symbolic && !carries_symbols(node)) return;
  const bool may_grow = !is_op(&node, {"NonZero", "Slice", "Squeeze", "Unsqueeze", "Reshape"});
  for (const std::string& output : node.output()) {
    if (bytes_of(output).value_or(may_grow ? SIZE_MAX : 0) > kLargestComputed) return;
  }
  run_kernel(node, symbolic);
}

}  // namespace trtdyno::rewrite
