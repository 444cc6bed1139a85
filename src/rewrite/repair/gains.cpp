// TensorRT 8.5's builder fails an assertion in mergeScales where a Mul by a constant for each
// channel comes before a Q. It builds the same gains as a batch norm.
#include "core/cast.hpp"
#include "rewrite/repair/rules.hpp"

namespace trtdyno::rewrite {
namespace {

/// BatchNormalization's default.
constexpr double kEpsilon = 1e-5;

/// As a vector, if `gains` has one number for each channel of `value`.
std::optional<Tensor> channel_gains(const std::string& gains, const std::string& value,
                                    const Rewriter& next) {
  const Shape whole = next.shape_of(value).value_or(Shape());
  const Shape own = next.shape_of(gains).value_or(Shape());
  if (whole.size() < 2 || whole[1] < 2 || own.size() > whole.size() ||
      own.size() + 1 < whole.size() || own[own.size() + 1 - whole.size()] != whole[1])
    return std::nullopt;
  const std::optional<Tensor> known = next.value_of(gains);
  if (!known || known->dtype() != DType::float32 || std::cmp_not_equal(known->size(), whole[1]))
    return std::nullopt;
  return Tensor(DType::float32, {whole[1]}, known->bytes());
}

}  // namespace

void write_gain_as_batch_norm(const Node& node, Rewriter& next) {
  if (!is_op(&node, {"QuantizeLinear"}) || next.target().has(Feature::gains_before_qdq)) return;
  const Node* const product = next.producer(node.input(0));
  for (int place = 0; is_op(product, {"Mul"}) && place < 2; ++place) {
    const std::string& value = product->input(place);
    const std::optional<Tensor> gains = channel_gains(product->input(1 - place), value, next);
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
