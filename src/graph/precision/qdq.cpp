#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "graph/precision/qdq_plan.hpp"

namespace trtdyno::graph {
namespace {

constexpr double kLargestInt8 = 127;
constexpr double kLargestFp8 = 448;
/// A scale must be above zero, and FP16 must hold it.
constexpr float kSmallestScale = 0x1p-19F;

/// The largest magnitude in each slice along `axis`.
std::vector<double> channel_peaks(const Tensor& weights, std::size_t axis) {
  const Shape& shape = weights.shape();
  const std::size_t inner =
      element_count({shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape.end()});
  std::vector<double> peaks(static_cast<std::size_t>(shape[axis]));
  const std::span<const float> values = floats_in(weights);
  for (std::size_t start = 0, channel = 0; start < values.size();
       start += inner, channel = (channel + 1) % peaks.size())
    peaks[channel] =
        std::max<double>(peaks[channel], inner == 1 ? std::abs(values[start])
                                                    : peak_of(values.subspan(start, inner)));
  return peaks;
}

/// TensorRT 8's parser cannot tell it from weights that come through Q/DQ.
void state_kernel_shape(Node& node, const Shape& weights) {
  const auto states_it = [](const auto& attribute) { return attribute.name() == "kernel_shape"; };
  if (!is_op(&node, {"Conv", "ConvTranspose"}) || std::ranges::any_of(node.attribute(), states_it))
    return;
  onnx::AttributeProto& attribute = *node.add_attribute();
  attribute.set_name("kernel_shape");
  attribute.set_type(onnx::AttributeProto::INTS);
  attribute.mutable_ints()->Add(weights.begin() + 2, weights.end());
}

class Quantiser {
 public:
  Quantiser(Editable& model, const Target& target)
      : model_(model),
        graph_(*model.proto().mutable_graph()),
        target_(target),
        narrow_(target.narrow.value_or(DType::int8)),
        index_(model.proto()) {}

  void run(Conversion& report) {
    const QdqPlan plan = plan_qdq(model_.proto(), index_, target_);
    if (plan.weights.empty()) {
      reject(
          "nothing in the model can be quantised: that takes convolutions or products with "
          "constant weights{}; use fp16",
          plan.kept.empty() ? ""
                            : fmt::format(", and {} is left out because {}",
                                          quote(plan.kept.front().node), plan.kept.front().reason));
    }
    report.kept = plan.kept;
    for (const Node& old : graph_.node()) {
      Node node = old;
      for (std::string& input : *node.mutable_input()) {
        if (plan.reads.contains(&old) && holds(plan.reads.at(&old), input))
          input = through_qdq(input, {plan.ranges.at(input)}, std::nullopt);
      }
      if (const auto axis = plan.weights.find(&old); axis != plan.weights.end()) {
        const Tensor weights = model_.read(*index_.constant(old.input(1)));
        state_kernel_shape(node, weights.shape());

        // With a scale for each column, TensorRT-RTX's FP8 products overflow.
        const bool one_scale = narrow_ != DType::int8 && is_op(&old, {"MatMul", "Gemm"});
        node.set_input(
            1, one_scale
                   ? through_qdq(old.input(1), {peak_of(floats_in(weights))}, std::nullopt)
                   : through_qdq(old.input(1),
                                 channel_peaks(weights, static_cast<std::size_t>(axis->second)),
                                 axis->second));
      }
      *nodes_.Add() = std::move(node);
    }
    graph_.mutable_node()->Swap(&nodes_);
  }

 private:
  std::string add_constant(const std::string& name, Tensor value) {
    onnx::TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(index_.fresh_name(name));
    model_.write(tensor, std::move(value));
    return tensor.name();
  }

  /// The weights stay in floating point, with a Q before their DQ: TensorRT 8 takes no other form.
  std::string through_qdq(const std::string& value, const std::vector<double>& ranges,
                          std::optional<std::int64_t> axis) {
    // TensorRT wants each layer to have its weights' pair to itself.
    if (index_.constant(value) == nullptr && made_.contains(value)) return made_.at(value);
    const Shape shape = axis ? Shape{std::ssize(ranges)} : Shape{};
    Tensor scales(DType::float32, shape);
    const double levels = narrow_ == DType::int8 ? kLargestInt8 : kLargestFp8;
    const double least =
        target_.half == DType::float16 ? kSmallestScale : std::numeric_limits<float>::min();
    for (std::size_t channel = 0; channel < ranges.size(); ++channel)
      scales.set(channel, ranges[channel] > 0 ? std::max(ranges[channel] / levels, least) : 1);
    Names operands{value, add_constant(value + "_scale", std::move(scales)),
                   add_constant(value + "_zero", Tensor(narrow_, shape))};
    for (const auto& [op_type, suffix] :
         {std::pair{"QuantizeLinear", "_q"}, {"DequantizeLinear", "_dq"}}) {
      Node& node = *nodes_.Add() = make_node(op_type, operands, index_.fresh_name(value + suffix));
      if (axis) set_int_attribute(node, "axis", *axis);
      operands.front() = node.output(0);
    }
    return made_[value] = operands.front();
  }

  Editable& model_;
  onnx::GraphProto& graph_;
  const Target& target_;
  DType narrow_;
  GraphIndex index_;
  google::protobuf::RepeatedPtrField<Node> nodes_;
  std::unordered_map<std::string, std::string> made_;
};

}  // namespace

void quantise(Editable& model, const Target& target, Conversion& report) {
  Quantiser(model, target).run(report);
}

}  // namespace trtdyno::graph
