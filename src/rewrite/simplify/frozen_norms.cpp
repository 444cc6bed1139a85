#include "core/cast.hpp"
#include "rewrite/simplify/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {
namespace {

/// `tensor` has the channels on its first axis.
template <class Operation>
Tensor with_each_channel(Tensor tensor, Tensor numbers, Operation operation) {
  const std::span<float> all = floats_in(tensor);
  const std::size_t each = all.size() / numbers.size();
  for (std::size_t channel = 0; channel < numbers.size(); ++channel) {
    const float number = floats_in(numbers)[channel];
    for (float& value : all.subspan(channel * each, each)) value = operation(value, number);
  }
  return tensor;
}

/// The weights of `layer` must be a constant.
void fold_into(Node layer, const Node& node, const Tensor& numbers, Rewriter& next) {
  const bool scales = is_op(&node, {"Mul"});
  const std::optional<Tensor> bias = operand(layer, 2).empty()
                                         ? Tensor(DType::float32, numbers.shape())
                                         : next.value_of(layer.input(2));
  if (!bias || bias->shape() != numbers.shape() || bias->dtype() != DType::float32 ||
      next.type_of(layer.input(1)) != onnx::TensorProto::FLOAT)
    return;
  if (scales) {
    Tensor weights = next.graph().read(*next.constant(layer.input(1)));
    layer.set_input(
        1, next.add_constant(with_each_channel(std::move(weights), numbers, std::multiplies())));
  }
  if (layer.input_size() < 3) layer.add_input();
  layer.set_input(2, next.add_constant(scales ? with_each_channel(*bias, numbers, std::multiplies())
                                              : with_each_channel(*bias, numbers, std::plus())));
  layer.set_output(0, node.output(0));
  next.put(std::move(layer));
}

}  // namespace

void fold_frozen_norm(const Node& node, Rewriter& next) {
  if (!is_op(&node, {"Mul", "Add"}) || next.is_named(node)) return;
  for (const int place : {0, 1}) {
    const std::string value = operand(node, place);
    const Node* const layer = next.made_by(value, {"Conv"});
    // Small weights are known behind the model's own DQ too, which must stay.
    if (layer == nullptr || next.count_readers(value) != 1 ||
        next.constant(operand(*layer, 1)) == nullptr)
      continue;
    const std::optional<Tensor> numbers = channel_numbers(operand(node, 1 - place), value, next);
    if (!numbers) continue;
    fold_into(*layer, node, *numbers, next);
    return;
  }
}

}  // namespace trtdyno::rewrite
