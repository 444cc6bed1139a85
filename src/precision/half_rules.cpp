#include <fmt/format.h>

#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "graph/operator_kinds.hpp"
#include "precision/exact_values.hpp"
#include "precision/norms.hpp"
#include "precision/steps.hpp"

namespace trtdyno::precision {
namespace {

/// Below FP16's smallest normal number, 6.1e-5, its precision fades. Here, 3% is left.
constexpr double kSmallestFp16 = 1e-6;
/// A sum of this many terms has lost a digit of FP16's three, if it is added up in FP16.
constexpr std::size_t kLongReduction = 256;

using graph::is_movement;
using graph::is_norm;
using graph::is_sum;

class HalfRules {
 public:
  HalfRules(const Graph& model, const GraphIndex& index, const Statistics& statistics,
            const NumberFormat& half)
      : model_(model),
        index_(index),
        statistics_(statistics),
        half_(half),
        name_(uppercase(half.name)) {}

  Kept run(Kept exact) {
    for (const SpelledNorm& norm : find_spelled_norms(index_)) keep_norm(norm);
    for (const Node* node : index_.nodes()) {
      for (const std::string& reason : {by_shapes(*node), by_constants(*node), by_sample(*node)})
        keep(node, reason);
      keep_reduction(*node);
    }
    kept_.merge(exact);
    for (const Node* node : index_.nodes()) keep_with_qdq(*node);
    for (const Node* node : index_.nodes()) keep_if_enclosed(*node);
    return std::move(kept_);
  }

 private:
  void keep(const Node* node, const std::string& reason) {
    if (node != nullptr && !reason.empty()) kept_.try_emplace(node, reason);
  }

  double observed_peak(const std::string& value) const {
    const Observed* const seen = statistics_.find(value);
    return seen != nullptr ? seen->peak : 0;
  }

  /// Sizes and positions are whole numbers, which FP16 holds only up to 2048.
  std::string by_shapes(const Node& node) {
    const auto from_shapes = [&](const std::string& value) { return from_shapes_.contains(value); };
    const auto without_data = [&](const std::string& value) {
      return value.empty() || from_shapes(value) || fixed_.contains(value) ||
             index_.constant(value) != nullptr;
    };
    const bool counts = is_op(&node, {"Shape", "Size", "Range"});
    if (!counts && !std::ranges::all_of(node.input(), without_data)) return "";
    const bool derived = counts || std::ranges::any_of(node.input(), from_shapes);
    (derived ? from_shapes_ : fixed_).insert(node.output().begin(), node.output().end());
    return derived && !counts && !is_op(&node, {"ConstantOfShape", "Expand"})
               ? "it computes with sizes or positions"
               : "";
  }

  std::optional<double> constant_peak(const Node& node, const std::string& value) const {
    const onnx::TensorProto* tensor = index_.constant(value);
    if (is_op(&node, {"ConstantOfShape"}) && node.attribute_size() == 1)
      tensor = &node.attribute(0).t();
    if (tensor == nullptr || tensor->data_type() != onnx::TensorProto::FLOAT) return std::nullopt;
    const Tensor values = model_.read(*tensor);
    return peak_of(floats_in(values));
  }

  /// A mask is huge only where something is masked, which a sample may not show. So what it is
  /// added to counts as huge too, up to the operator that bounds it again.
  std::string by_constants(const Node& node) {
    std::string reason;
    for (const std::string& input : node.input()) {
      if (huge_.contains(input)) reason = "it takes a mask or a constant beyond " + name_;
      const double peak = constant_peak(node, input).value_or(0);
      if (peak > half_.largest)
        reason = fmt::format("its constant {:.3g} is beyond {}", peak, name_);
      if (peak > 0 && peak < kSmallestFp16 && half_.dtype == DType::float16 && reason.empty() &&
          !is_bias(node, input))
        return fmt::format("its constant {:.3g} would vanish in FP16", peak);
    }
    if (!reason.empty() && (is_movement(&node) || is_op(&node, {"Add", "Sub", "Mul", "Div", "Neg",
                                                                "Sum", "Max", "ConstantOfShape"})))
      huge_.insert(node.output().begin(), node.output().end());
    return reason;
  }

  /// An epsilon is a scalar, and a divisor or a scale is no addend.
  bool is_bias(const Node& node, const std::string& input) const {
    return (is_op(&node, {"Conv", "Gemm", "ConvTranspose"}) && node.input_size() > 2 &&
            node.input(2) == input) ||
           (is_op(&node, {"Add"}) && index_.count(input) > 1U);
  }

  std::string by_sample(const Node& node) const {
    if (half_.dtype != DType::float16 || is_op(&node, {"Shape", "Size"})) return "";
    for (const auto* values : {&node.output(), &node.input()}) {
      for (const std::string& value : *values) {
        const double peak = observed_peak(value);
        if (peak * statistics_.headroom > half_.largest)
          return fmt::format("{} reaches {:.3g} in the sample run", quote(value), peak);
        if (peak > 0 && peak < kSmallestFp16)
          return fmt::format("{} stays below {:.3g} in the sample run", quote(value), peak);
      }
    }
    return "";
  }

  std::optional<std::size_t> count(const std::string& value) const {
    const Observed* const seen = statistics_.find(value);
    return seen != nullptr ? seen->count : index_.count(value);
  }

  /// At most how many elements each result sums.
  std::size_t terms_of(const Node& node) const {
    const auto all = count(node.input(0));
    if (is_op(&node, {"LayerNormalization", "RMSNormalization"}) && node.input_size() > 1)
      return count(node.input(1)).value_or(kLongReduction);
    if (!all) return kLongReduction;
    return is_norm(&node) || is_op(&node, {"CumSum"})
               ? *all
               : *all / std::max<std::size_t>(count(node.output(0)).value_or(1), 1);
  }

  bool is_long_or_large(const Node& sum) const {
    const bool squares = is_norm(&sum) || is_op(&sum, {"ReduceL2", "ReduceSumSquare"});
    const double peak = observed_peak(sum.input(0)) * statistics_.headroom;
    return terms_of(sum) >= kLongReduction || (squares ? peak * peak : peak) > half_.largest;
  }

  void keep_reduction(const Node& node) {
    if ((is_norm(&node) || is_sum(&node)) && node.input_size() > 0 && node.output_size() > 0 &&
        is_long_or_large(node))
      keep(&node, is_norm(&node) ? "it is a norm" : "it is a long reduction");
  }

  void keep_norm(const SpelledNorm& norm) {
    const auto needs_fp32 = [&](const Node* moment) { return is_long_or_large(*moment); };
    if (!norm.cancels && std::ranges::none_of(norm.moments, needs_fp32)) return;
    for (const Node* node : norm.nodes) keep(node, "it is part of a norm");
  }

  /// A cast between the model's own Q, DQ and their reader would keep TensorRT from fusing them.
  void keep_with_qdq(const Node& node) {
    std::vector<const Node*> group{&node};
    for (const std::string& input : node.input()) {
      const Node* const dequantise = index_.producer(input);
      if (!is_op(dequantise, {"DequantizeLinear"})) continue;
      group.push_back(dequantise);
      if (is_op(index_.producer(dequantise->input(0)), {"QuantizeLinear"}))
        group.push_back(index_.producer(dequantise->input(0)));
    }
    if (std::ranges::none_of(group, [&](const Node* member) { return kept_.contains(member); }))
      return;
    for (const Node* member : group) keep(member, "its Q/DQ stay in FP32");
  }

  /// Two casts for one cheap step gain nothing.
  void keep_if_enclosed(const Node& node) {
    if (!is_movement(&node) && !is_op(&node, {"Add", "Sub", "Mul", "Div", "Relu"})) return;
    std::vector<const Node*> around;
    for (const std::string& input : node.input()) {
      if (index_.is_float(input) && index_.producer(input) != nullptr)
        around.push_back(index_.producer(input));
    }
    if (around.empty()) return;
    for (const std::string& output : node.output())
      std::ranges::copy(index_.readers(output), std::back_inserter(around));
    if (std::ranges::all_of(around, [&](const Node* other) { return kept_.contains(other); }))
      keep(&node, "it lies between nodes that stay in FP32");
  }

  const Graph& model_;
  const GraphIndex& index_;
  const Statistics& statistics_;
  const NumberFormat& half_;
  std::string name_;
  Kept kept_;
  std::unordered_set<std::string> from_shapes_;
  std::unordered_set<std::string> fixed_;
  std::unordered_set<std::string> huge_;
};

void keep_exact_ports(const Graph& graph, const GraphIndex& index, const ExactValues& exact,
                      Plan& plan) {
  for (const auto* ports : {&graph.proto().graph().input(), &graph.proto().graph().output()}) {
    for (const auto& port : *ports) {
      if (index.is_float(port.name()) && exact.values.contains(port.name()))
        plan.exact_ports.insert(port.name());
    }
  }
}

}  // namespace

void choose_half(const Graph& graph, const GraphIndex& index, const Pins& pins,
                 const Request& request, const Statistics& statistics, Plan& plan) {
  const NumberFormat& half = *plan.half;
  Kept kept;
  if (!request.only_pinned) {
    const ExactValues exact = find_exact_values(index);
    kept = HalfRules(graph, index, statistics, half).run(exact.nodes);
    if (plan.convert_io) keep_exact_ports(graph, index, exact, plan);
  }
  const auto is_float = [&](const std::string& value) { return index.is_float(value); };
  for (const Node* node : index.nodes()) {
    if (std::ranges::none_of(node->input(), is_float) &&
        std::ranges::none_of(node->output(), is_float))
      continue;
    const std::optional<DType> pin =
        pins.contains(node) ? std::optional(pins.at(node)) : std::nullopt;
    if (request.only_pinned && pin != half.dtype) continue;
    const std::string obstacle = half_form(*node, index, graph, half.dtype).obstacle;
    if (pin == half.dtype && !obstacle.empty())
      reject("--layer-precision: {} cannot be {}: {}", quote(label_of(*node)), half.name, obstacle);
    if (pin == DType::float32) kept[node] = "it is pinned";
    const std::string reason = kept.contains(node) && pin != half.dtype ? kept.at(node) : obstacle;
    NodePlan& own = plan.nodes.at(key_of(*node));
    own.half = reason.empty();
    own.pinned |= pin.has_value();
    own.needs_fp32 = !own.half && kept.contains(node);
    if (!is_op(node, {"QuantizeLinear", "DequantizeLinear", "Constant"})) own.why_fp32 = reason;
  }
}

}  // namespace trtdyno::precision
