#include <deque>

#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "graph/traversal.hpp"
#include "precision/steps.hpp"

namespace trtdyno::precision {
namespace {

/// A scale must be above zero, and FP16 must hold it.
constexpr float kSmallestScale = 0x1p-19F;

/// The largest magnitude in each slice along `axis`.
std::vector<double> channel_peaks(const Tensor& weights, std::size_t axis) {
  const Shape& shape = weights.shape();
  const std::size_t inner =
      element_count({shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape.end()});
  std::vector<double> peaks(static_cast<std::size_t>(shape[axis]));
  const std::span<const float> values = floats_in(weights);
  for (std::size_t start = 0; start < values.size();) {
    for (double& peak : peaks) {
      peak = std::max<double>(
          peak, inner == 1 ? std::abs(values[start]) : peak_of(values.subspan(start, inner)));
      start += inner;
    }
  }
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
  Quantiser(Graph& graph, const Plan& plan, HalfNodes& halves)
      : model_(graph),
        graph_(*graph.proto().mutable_graph()),
        plan_(plan),
        format_(*plan.quantised),
        halves_(halves),
        index_(graph),
        placed_(place_qdq(index_, plan)) {}

  void run() {
    if (placed_.weights.empty()) reject_empty();
    rewrite(graph_);
  }

 private:
  /// A pair serves only the graph that it is in.
  void rewrite(onnx::GraphProto& graph) {
    for (Node& node : *graph.mutable_node()) {
      for (onnx::GraphProto* inner : graph::subgraphs_of(node)) rewrite(*inner);
    }
    scope_ = &graph;
    made_.clear();
    for (const Node& old : graph.node()) {
      Node node = old;
      const bool half = halves_.contains(key_of(old));
      for (std::string& input : *node.mutable_input()) {
        if (placed_.reads.contains(&old) && holds(placed_.reads.at(&old), input))
          input = shared_qdq(input, placed_.ranges.at(input), half);
      }
      if (const auto axis = placed_.weights.find(&old); axis != placed_.weights.end())
        quantise_weights(node, axis->second, half);
      *nodes_.Add() = std::move(node);
    }
    // The old nodes stay where the index points, until all graphs are done.
    graph.mutable_node()->Swap(&nodes_);
    retired_.emplace_back().Swap(&nodes_);
  }

  [[noreturn]] void reject_empty() const {
    std::string example;
    for (const Node& node : graph_.node()) {
      const std::string& why = plan_.nodes.at(key_of(node)).why_unquantised;
      if (example.empty() && !why.empty())
        example = fmt::format(", and {} is left out because {}", quote(label_of(node)), why);
    }
    reject(
        "nothing in the model can be quantised: that takes convolutions or products with "
        "constant weights{}; use fp16",
        example);
  }

  /// A cast between Q, DQ and their reader would keep TensorRT from fusing them, so only readers of
  /// one type share a pair.
  std::string shared_qdq(const std::string& value, double range, bool half) {
    std::string& made = made_[{value, half}];
    if (made.empty()) made = add_qdq(value, {range}, std::nullopt, half);
    return made;
  }

  /// The weights stay in floating point, with a Q before their DQ: TensorRT 8 takes no other form.
  /// It also wants each layer to have that pair to itself.
  void quantise_weights(Node& layer, std::int64_t axis, bool half) {
    const std::string name = layer.input(1);
    const Tensor weights = model_.read(*index_.constant(name));
    state_kernel_shape(layer, weights.shape());
    // With a scale for each column, TensorRT-RTX's FP8 products overflow.
    const bool one_scale = format_.dtype == DType::float8_e4m3 && is_op(&layer, {"MatMul", "Gemm"});
    layer.set_input(
        1, one_scale
               ? add_qdq(name, {peak_of(floats_in(weights))}, std::nullopt, half)
               : add_qdq(name, channel_peaks(weights, static_cast<std::size_t>(axis)), axis, half));
  }

  std::string add_constant(const std::string& name, Tensor value) {
    onnx::TensorProto& tensor = *scope_->add_initializer();
    tensor.set_name(index_.fresh_name(name));
    model_.write(tensor, std::move(value));
    return tensor.name();
  }

  std::string add_qdq(const std::string& value, const std::vector<double>& ranges,
                      std::optional<std::int64_t> axis, bool half) {
    const Shape shape = axis ? Shape{std::ssize(ranges)} : Shape{};
    Tensor scales(DType::float32, shape);

    for (std::size_t channel = 0; channel < ranges.size(); ++channel)
      scales.set(channel, scale_for(ranges[channel], plan_));
    Names operands{value, add_constant(value + "_scale", std::move(scales)),
                   add_constant(value + "_zero", Tensor(format_.dtype, shape))};
    for (const auto& [op_type, suffix, dtype] : {std::tuple{"QuantizeLinear", "_q", format_.dtype},
                                                 {"DequantizeLinear", "_dq", DType::float32}}) {
      const std::string output = index_.fresh_name(value + suffix);
      Node& node = *nodes_.Add() = graph::make_node(op_type, operands, output);
      if (axis) graph::set_int_attribute(node, "axis", *axis);
      index_.declare(*scope_, output, traits(dtype).onnx, value);
      if (half) halves_.insert(output);
      operands.front() = output;
    }
    return operands.front();
  }

  Graph& model_;
  onnx::GraphProto& graph_;
  const Plan& plan_;
  const NumberFormat& format_;
  HalfNodes& halves_;
  GraphIndex index_;
  QdqPlacement placed_;
  onnx::GraphProto* scope_ = nullptr;
  std::deque<google::protobuf::RepeatedPtrField<Node>> retired_;
  google::protobuf::RepeatedPtrField<Node> nodes_;
  std::map<std::pair<std::string, bool>, std::string> made_;
};

}  // namespace

float scale_for(double range, const Plan& plan) {
  const float least =
      plan.half == find_format(DType::float16) ? kSmallestScale : std::numeric_limits<float>::min();
  return range > 0 ? std::max(static_cast<float>(range / plan.quantised->largest), least) : 1;
}

void insert_qdq(Graph& graph, const Plan& plan, HalfNodes& halves) {
  Quantiser(graph, plan, halves).run();
}

}  // namespace trtdyno::precision
