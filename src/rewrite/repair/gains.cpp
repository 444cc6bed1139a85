// TensorRT 8.5's builder fails an assertion in mergeScales where a Mul by a constant for each
// channel comes before a Q. It builds the same gains as a batch norm.
#include "core/cast.hpp"
#include "rewrite/repair/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {
namespace {

/// BatchNormalization's default.
constexpr double kEpsilon = 1e-5;

}  // namespace

void write_gain_as_batch_norm(const Node& node, Rewriter& next) {
  if (!is_op(&node, {"QuantizeLinear"}) || next.target().has(Feature::gains_before_qdq)) return;
  const Node* const product = next.producer(node.input(0));
  for (int place = 0; is_op(product, {"Mul"}) && place < 2; ++place) {
    const std::string& value = product->input(place);
    const std::optional<Tensor> gains = channel_numbers(product->input(1 - place), value, next);
    if (!gains || !next.depends_on_inputs(value)) continue;
    Tensor variances(DType::float32, gains->shape());
    std::ranges::fill(floats_in(variances), static_cast<float>(1 - kEpsilon));
    const std::string zeros = next.add_constant(Tensor(DType::float32, gains->shape()));
    Node quantise = node;
    quantise.set_input(0, next.add("BatchNormalization", {value, next.add_constant(*gains), zeros,
                                                          zeros, next.add_constant(variances)}));
    next.put(std::move(quantise));
    return;
  }
}

}  // namespace trtdyno::rewrite
