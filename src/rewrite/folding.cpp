#include "rewrite/folding.hpp"

#include "core/dtype.hpp"
#include "trtdyno/error.hpp"

namespace trtdyno::rewrite {
namespace {

/// A constant of up to this size may come from a smaller one.
constexpr std::size_t kSmallConstant = 1 << 20;

using Operand = std::function<Tensor()>;

std::optional<std::vector<Operand>> known_operands(const Node& node, const Rewriter& next) {
  const auto is_there = [&](const std::string& input) {
    return input.empty() || next.is_known(input);
  };
  if (!std::ranges::all_of(node.input(), is_there)) return std::nullopt;
  std::vector<Operand> operands;
  for (const std::string& input : node.input()) {
    const onnx::TensorProto* const tensor = next.constant(input);
    if (const Graph::Weight* const weight =
            tensor != nullptr ? next.graph().weight_of(*tensor) : nullptr) {
      operands.emplace_back([dtype = dtype_from_onnx(tensor->data_type()).value_or(DType{}),
                             shape = Shape(tensor->dims().begin(), tensor->dims().end()),
                             load = weight->load] { return Tensor(dtype, shape, load().view()); });
    } else if (std::optional<Tensor> value = next.value_of(input)) {
      operands.emplace_back([kept = std::move(*value)] { return kept; });
    }
  }
  return operands;
}

}  // namespace

std::optional<std::string> folded(const Node& node, int output, Rewriter& next) {
  const std::string& value = node.output(output);
  if (next.constant(value) != nullptr) return value;
  if (std::optional<Tensor> known = next.value_of(value))
    return next.add_constant(std::move(*known));
  const std::optional<Shape> shape = next.shape_of(value);
  const std::optional<std::size_t> bytes = next.bytes_of(value);
  const std::optional<DType> dtype = dtype_from_onnx(next.type_of(value));
  const auto operands = known_operands(node, next);
  if (!shape || !bytes || !dtype || !operands || holds(node.output(), "")) return std::nullopt;
  const Evaluator::Kernel kernel = next.kernel_for(node);
  if (!kernel) return std::nullopt;
  const auto compute = [kernel, given = *operands, output] {
    std::vector<Tensor> inputs;
    for (const Operand& one : given) inputs.push_back(one());
    return std::move(kernel(std::move(inputs)).at(static_cast<std::size_t>(output)));
  };
  if (*bytes > kSmallConstant)
    return next.add_constant(*dtype, *shape, {*bytes, [compute] {
                                                const auto made =
                                                    std::make_shared<const Tensor>(compute());
                                                return Bytes{made->bytes(), made};
                                              }});
  try {
    return next.add_constant(compute());
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string add_folded(Rewriter& next, const std::string& op_type, Names inputs,
                       Attributes attributes) {
  const std::string value = next.add(op_type, std::move(inputs), std::move(attributes));
  const Node* const node = next.producer(value);
  return node != nullptr && node->output(0) == value ? folded(*node, 0, next).value_or(value)
                                                     : value;
}

void fold_constants(const Node& node, Rewriter& next) {
  std::size_t freed = 0;
  std::size_t made = 0;
  for (const std::string& input : node.input()) {
    if (next.count_readers(input) == 1) freed += next.bytes_of(input).value_or(0);
  }
  for (const std::string& output : node.output()) made += next.bytes_of(output).value_or(0);
  if (made > std::max(freed, kSmallConstant)) return;
  Names constants;
  for (int output = 0; output < node.output_size(); ++output) {
    const std::optional<std::string> constant = folded(node, output, next);
    if (!constant) return;
    constants.push_back(*constant);
  }
  for (int output = 0; const std::string& constant : constants)
    next.forward(node.output(output++), constant);
}

}  // namespace trtdyno::rewrite
