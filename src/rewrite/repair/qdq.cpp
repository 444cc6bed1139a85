
#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "rewrite/folding.hpp"
#include "rewrite/repair/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {

// TensorRT's Q/DQ are signed, with positive scales and no zero point, and a Q is read by a DQ.
namespace {

constexpr double kMostLevel = 127;

/// A Q's or a DQ's operands, with one number for the tensor or for each channel.
struct Scaling {
  DType levels;
  Tensor scales;
  std::vector<double> zeros;

  double scale(std::size_t channel) const { return scales.get(channel); }
  bool is_taken() const {
    for (std::size_t channel = 0; channel < zeros.size(); ++channel) {
      if (zeros[channel] != 0 || scale(channel) == 0) return false;
    }
    return levels == DType::int8;
  }
  bool same_as(const Scaling& other) const {
    return zeros == other.zeros && std::ranges::equal(scales.bytes(), other.scales.bytes());
  }
};

std::optional<Scaling> scaling_of(const Node& node, const Rewriter& next) {
  const auto levels = dtype_from_onnx(
      next.type_of(is_op(&node, {"QuantizeLinear"}) ? node.output(0) : operand(node, 0)));
  const std::optional<Tensor> scales = next.value_of(operand(node, 1));
  const std::optional<Tensor> zeros = next.value_of(operand(node, 2));
  if (!levels || !is_integer(*levels) || traits(*levels).bits < 8 || !scales ||
      int_attribute(node, "block_size", 0) != 0 ||
      (zeros ? zeros->size() != scales->size() : !operand(node, 2).empty()))
    return std::nullopt;
  Scaling scaling{*levels, *scales, std::vector<double>(scales->size())};
  for (std::size_t channel = 0; zeros && channel < zeros->size(); ++channel)
    scaling.zeros[channel] = zeros->get(channel);
  return scaling;
}

/// The scale and the zero point of signed levels.
Names signed_operands(Rewriter& next, const Tensor& scales) {
  return {next.add_constant(scales), next.add_constant(Tensor(DType::int8, scales.shape()))};
}

/// A channel keeps its levels if int8 holds them, less the zero point.
void requantise_weights(const Node& node, const Tensor& levels, Scaling scaling, Rewriter& next) {
  const Shape& shape = levels.shape();
  const std::size_t channels = scaling.zeros.size();
  const std::int64_t axis = int_attribute(node, "axis", 1);
  const std::int64_t after = axis + 1 + (axis < 0 ? std::ssize(shape) : 0);
  if (channels > 1 && (after < 1 || after > std::ssize(shape))) return;
  const std::size_t run = channels > 1 ? element_count({shape.begin() + after, shape.end()}) : 1;
  const auto centred = [&](std::size_t at) {
    return levels.get(at) - scaling.zeros[at / run % channels];
  };
  std::vector<double> steps(channels, 1);
  for (std::size_t at = 0; at < levels.size(); ++at) {
    double& step = steps[at / run % channels];
    if (const double level = centred(at); level != -kMostLevel - 1)
      step = std::max(step, std::abs(level) / kMostLevel);
  }
  Tensor made(DType::int8, shape);
  for (std::size_t at = 0; at < levels.size(); ++at) {
    const std::size_t channel = at / run % channels;
    if (scaling.scale(channel) != 0) made.set(at, std::nearbyint(centred(at) / steps[channel]));
  }
  for (std::size_t channel = 0; channel < channels; ++channel) {
    if (steps[channel] > 1) next.mark_inexact();
    scaling.scales.set(channel,
                       scaling.scale(channel) != 0 ? scaling.scale(channel) * steps[channel] : 1);
  }
  const Names operands = signed_operands(next, scaling.scales);
  next.finish("DequantizeLinear", {next.add_constant(std::move(made)), operands[0], operands[1]},
              attributes_but(node));
}

/// `value` after the very rounding of 8-bit `scaling`, by signed Q/DQ about the middle of its
/// range.
std::string shifted(const std::string& value, const Scaling& scaling, Rewriter& next) {
  const double middle =
      (highest_value(scaling.levels) - kMostLevel - scaling.zeros[0]) * scaling.scale(0);
  const Names operands = signed_operands(next, scaling.scales);
  const std::string levels = next.add(
      "QuantizeLinear", {with_number(next, "Sub", value, middle), operands[0], operands[1]});
  return with_number(next, "Add", next.add("DequantizeLinear", {levels, operands[0], operands[1]}),
                     middle);
}

/// `value` after signed Q/DQ that span the same range as `node`'s.
std::string requantised(const Node& node, std::string value, const Scaling& scaling,
                        Rewriter& next) {
  Tensor scales = scaling.scales;
  if (next.aim().keeps_levels && scales.size() == 1 && traits(scaling.levels).bits == 8 &&
      !scaling.is_taken())
    return shifted(value, scaling, next);
  for (std::size_t channel = 0; channel < scales.size(); ++channel) {
    const double low = lowest_value(scaling.levels) - scaling.zeros[channel];
    const double high = highest_value(scaling.levels) - scaling.zeros[channel];
    const double scale = scaling.scale(channel);
    if (high == kMostLevel && low == -kMostLevel - 1 && scale != 0) continue;
    next.mark_inexact();
    scales.set(channel,
               scale != 0 ? scale * std::max(high, -low) / kMostLevel : std::ldexp(1, -14));
    if (scales.size() > 1) continue;
    // Other tools leave out a ReLU or a Clip that their range makes needless.
    value = low == 0 && traits(scaling.levels).bits == 8
                ? next.add("Relu", {value})
                : next.add("Clip", {value, next.scalar(low * scale, value),
                                    next.scalar(high * scale, value)});
  }
  if (traits(scaling.levels).bits > 8) return value;
  const Names operands = signed_operands(next, scales);
  const Attributes axis = attributes_but(node, {"output_dtype"});
  return next.add("DequantizeLinear",
                  {next.add("QuantizeLinear", {value, operands[0], operands[1]}, axis), operands[0],
                   operands[1]},
                  axis);
}

/// Other tools pool and reshape the levels themselves, between a Q and its DQ.
void requantise_values(const Node& node, const Scaling& scaling, Rewriter& next) {
  std::vector<const Node*> between;
  std::string levels = node.input(0);
  while (const Node* const step = next.made_by(
             levels, {"DepthToSpace", "Flatten", "Gather", "Identity", "MaxPool", "Reshape",
                      "Slice", "Split", "Squeeze", "Transpose", "Unsqueeze"})) {
    between.push_back(step);
    levels = step->input(0);
  }
  const Node* const source = next.producer(levels);
  if (!is_op(source, {"QuantizeLinear"})) {
    if (scaling.is_taken() && between.empty()) return;
    next.forward(node.output(0), real_values(next, node.input(0), node.input(1), operand(node, 2),
                                             int_attribute(node, "axis", 1)));
    return;
  }
  const std::optional<Scaling> own = scaling_of(*source, next);
  if (!own || !own->same_as(scaling) ||
      (between.empty() ? scaling.is_taken() : scaling.zeros.size() > 1))
    return;
  std::string value = requantised(*source, source->input(0), scaling, next);
  for (std::size_t at = between.size(); at-- > 0;) {
    const Node& step = *between[at];
    Names inputs(step.input().begin(), step.input().end());
    inputs[0] = value;
    const auto taken =
        std::ranges::find(step.output(), at > 0 ? between[at - 1]->input(0) : node.input(0));
    value = next.add_several(step.op_type(), inputs, attributes_but(step), step.output_size())
                .at(static_cast<std::size_t>(taken - step.output().begin()));
  }
  next.forward(node.output(0),
               between.empty() ? value : requantised(*source, value, scaling, next));
}

}  // namespace

std::string real_values(Rewriter& next, const std::string& levels, const std::string& scale,
                        const std::string& zero, std::int64_t axis) {
  const auto rank = std::ssize(next.shape_of(levels).value_or(Shape()));
  const auto in_floats = [&](const std::string& value) {
    std::string real =
        add_folded(next, "Cast", {value}, {attribute("to", onnx::TensorProto::FLOAT)});
    if (value == levels || next.shape_of(value) == Shape() || rank == 0) return real;
    Shape column(
        static_cast<std::size_t>(std::max<std::int64_t>(1, axis < 0 ? -axis : rank - axis)), 1);
    column[0] = -1;
    return add_folded(next, "Reshape", {real, next.integers(column)});
  };
  std::string value = in_floats(levels);
  if (!zero.empty()) value = add_folded(next, "Sub", {value, in_floats(zero)});
  value = add_folded(next, "Mul", {value, in_floats(scale)});
  return graph::is_half(next.type_of(scale))
             ? add_folded(next, "Cast", {value}, {attribute("to", next.type_of(scale))})
             : value;
}

void make_qdq_symmetric(const Node& node, Rewriter& next) {
  if (!is_op(&node, {"DequantizeLinear"})) return;
  const std::optional<Scaling> scaling = scaling_of(node, next);
  if (!scaling) return;
  if (!next.is_known(node.input(0))) {
    requantise_values(node, *scaling, next);
    return;
  }
  if (scaling->is_taken()) return;
  if (traits(scaling->levels).bits > 8 || next.aim().keeps_levels) {
    next.forward(node.output(0), real_values(next, node.input(0), node.input(1), operand(node, 2),
                                             int_attribute(node, "axis", 1)));
    return;
  }
  if (const std::optional<Tensor> levels = next.value_of(node.input(0)))
    requantise_weights(node, *levels, *scaling, next);
}

void convolve_in_floats(const Node& node, Rewriter& next) {
  if (!is_op(&node, {"Conv", "ConvTranspose"}) || next.target().has(Feature::int8_convolutions))
    return;
  const Node* const weights = next.producer(operand(node, 1));
  if (!is_op(weights, {"DequantizeLinear"}) ||
      next.type_of(operand(*weights, 0)) != onnx::TensorProto::INT8)
    return;
  next.mark_inexact();
  Node plain = node;
  if (const Node* const source = next.producer(weights->input(0));
      is_op(source, {"QuantizeLinear"})) {
    plain.set_input(1, source->input(0));
  } else {
    plain.set_input(1, real_values(next, weights->input(0), weights->input(1), operand(*weights, 2),
                                   int_attribute(*weights, "axis", 1)));
  }
  next.put(std::move(plain));
}

}  // namespace trtdyno::rewrite
