#include "graph/precision/qdq_plan.hpp"

#include <ranges>

#include "core/dtype.hpp"
#include "core/fail.hpp"

namespace trtdyno::graph {
namespace {

/// With ranges this far apart, the narrower one would keep under four of its seven bits.
constexpr double kUnlike = 12;
constexpr std::int64_t kFp8Channels = 16;

bool only_rearranges(const Node* node) {
  return is_op(node,
               {"Reshape", "Transpose", "Flatten", "Squeeze", "Unsqueeze", "Identity", "Dropout"});
}

class Planner {
 public:
  Planner(const onnx::ModelProto& model, const GraphIndex& index, const Target& target)
      : graph_(model.graph()),
        index_(index),
        target_(target),
        fp8_(target.narrow != DType::int8),
        pins_(pinned_nodes(index, target)) {}

  QdqPlan run() {
    for (const Node& node : graph_.node()) consider(node);
    for (const auto& [node, dtype] : pins_) {
      if (dtype == target_.narrow && !plan_.weights.contains(node))
        reject(
            "--layer-precision: {} cannot be {}; only convolutions and products with constant "
            "weights and a calibrated input can",
            quote(label_of(*node)), traits(dtype).short_name);
    }
    for (const Node& node : graph_.node()) {
      if (is_op(&node, {"Add"}) && is_free(node)) add_residual(node);
    }
    // From the end, so that a scale is passed back along a chain.
    for (const Node& node : graph_.node() | std::views::reverse) {
      if (!fp8_ && is_op(&node, {"MaxPool", "Concat"}) && is_free(node)) share_scale(node);
    }
    for (auto& [value, range] : plan_.ranges) range = plan_.ranges.at(leader_of(value));
    return std::move(plan_);
  }

 private:
  bool is_free(const Node& node) const {
    return !pins_.contains(&node) && !target_.unquantised.contains(node.output(0));
  }

  std::optional<double> range_of(const std::string& value) const {
    const auto found = target_.ranges.find(value);
    if (!index_.is_float(value) || index_.constant(value) != nullptr) return std::nullopt;
    return found == target_.ranges.end() ? target_.invented_range : found->second;
  }

  void read_quantised(const Node& node, const std::string& value) {
    plan_.reads[&node].push_back(value);
    plan_.ranges.try_emplace(value, range_of(value).value_or(0));
  }

  std::optional<std::int64_t> channel_axis(const Node& node) const {
    if (!is_op(&node, {"Conv", "ConvTranspose", "Gemm", "MatMul"}) || node.input_size() < 2)
      return std::nullopt;
    const onnx::TensorProto* const weights = index_.constant(node.input(1));
    if (weights == nullptr || !index_.is_float(node.input(1)) || weights->dims_size() < 2 ||
        index_.constant(node.input(0)) != nullptr)
      return std::nullopt;
    if (is_op(&node, {"MatMul"})) return weights->dims_size() - 1;
    return is_op(&node, {"Conv"}) || int_attribute(node, "transB", 0) != 0 ? 0 : 1;
  }

  const Node* source_of(const std::string& value) const {
    const Node* node = index_.producer(value);
    while (only_rearranges(node)) node = index_.producer(node->input(0));
    return node;
  }

  bool joins_unlike_ranges(const Node* node) const {
    if (!is_op(node, {"Concat"})) return false;
    std::vector<double> ranges;
    for (const std::string& input : node->input()) {
      if (const double range = range_of(input).value_or(0); range > 0) ranges.push_back(range);
    }
    return !ranges.empty() && std::ranges::max(ranges) > kUnlike * std::ranges::min(ranges);
  }

  bool ends_the_model(const Node& node) const {
    const auto ends = [&](const Node* reader) {
      return (only_rearranges(reader) || is_op(reader, {"Softmax"})) && ends_the_model(*reader);
    };
    return std::ranges::all_of(index_.readers(node.output(0)), ends);
  }

  std::string objection_to(const Node& node) const {
    const Node* const source = source_of(node.input(0));
    const onnx::TensorProto& weights = *index_.constant(node.input(1));
    if (is_op(source, {"Softmax"})) return "it decodes probabilities, as a detector's head does";
    if (joins_unlike_ranges(source)) return "its input joins values of unlike ranges";
    if (is_op(&node, {"Gemm"}) && ends_the_model(node))
      return "it is the classifier, where 8 bits gain little";
    if (is_op(&node, {"ConvTranspose"}) && (fp8_ || int_attribute(node, "group", 1) != 1))
      return "TensorRT has no such deconvolution";
    // Without an FP8 kernel, TensorRT-RTX multiplies the unscaled values in FP16, which overflows.
    const int first = is_op(&node, {"MatMul"}) ? weights.dims_size() - 2 : 0;
    const bool odd = weights.dims(first) % kFp8Channels != 0 ||
                     weights.dims(first + 1) % kFp8Channels != 0 ||
                     int_attribute(node, "group", 1) != 1;
    return fp8_ && odd ? "FP8 kernels need channels in sixteens, and no groups" : "";
  }

  void consider(const Node& node) {
    const auto axis = channel_axis(node);
    if (!axis) return;
    std::string reason = objection_to(node);
    if (const auto pin = pins_.find(&node); pin != pins_.end())
      reason = pin->second == target_.narrow ? "" : "it is pinned";
    if (target_.unquantised.contains(node.output(0))) reason = "the search left it out";
    if (!range_of(node.input(0))) reason = "its input has no calibrated range";
    if (!reason.empty()) {
      plan_.kept.push_back({label_of(node), node.op_type(), "", reason});
      return;
    }
    plan_.weights[&node] = *axis;
    read_quantised(node, node.input(0));
  }

  bool is_quantised_convolution(const std::string& value) const {
    const Node* const node = index_.producer(value);
    if (index_.readers(value).size() != 1) return false;
    return is_op(node, {"BatchNormalization"})
               ? is_quantised_convolution(node->input(0))
               : is_op(node, {"Conv"}) && plan_.weights.contains(node);
  }

  bool is_quantised_next(const std::string& value) const {
    const auto passes_on = [&](const Node* reader) {
      return is_op(reader, {"Relu", "Clip"}) && plan_.ranges.contains(reader->output(0));
    };
    return plan_.ranges.contains(value) || std::ranges::any_of(index_.readers(value), passes_on);
  }

  /// TensorRT fuses a sum into the convolution before it, if the other term is quantised too.
  void add_residual(const Node& node) {
    if (node.input_size() != 2) return;
    for (const int branch : {0, 1}) {
      const std::string& shortcut = node.input(1 - branch);
      if (!is_quantised_convolution(node.input(branch)) || !range_of(shortcut)) continue;
      if (plan_.ranges.contains(shortcut) || is_quantised_next(node.output(0)))
        read_quantised(node, shortcut);
      return;
    }
  }

  std::string leader_of(const std::string& value) const {
    return leaders_.contains(value) ? leader_of(leaders_.at(value)) : value;
  }

  /// With one scale on both sides, pooling and concatenation run on the quantised values.
  void share_scale(const Node& node) {
    const auto alike = [&](const std::string& input) {
      const double range = plan_.ranges.at(leader_of(node.output(0)));
      const double own = plan_.ranges.contains(input) ? plan_.ranges.at(leader_of(input)) : range;
      return range_of(input) && std::max(own, range) <= 2 * std::min(own, range);
    };
    if (!plan_.ranges.contains(node.output(0)) || joins_unlike_ranges(&node) ||
        !std::ranges::all_of(node.input(), alike))
      return;
    const std::string leader = leader_of(node.output(0));
    for (const std::string& input : node.input()) {
      if (plan_.ranges.contains(input))
        plan_.ranges[leader] = std::max(plan_.ranges[leader], plan_.ranges[leader_of(input)]);
      read_quantised(node, input);
      if (leader_of(input) != leader) leaders_.emplace(leader_of(input), leader);
    }
  }

  const onnx::GraphProto& graph_;
  const GraphIndex& index_;
  const Target& target_;
  bool fp8_;
  std::unordered_map<const Node*, DType> pins_;
  std::map<std::string, std::string> leaders_;
  QdqPlan plan_;
};

}  // namespace

QdqPlan plan_qdq(const onnx::ModelProto& model, const GraphIndex& index, const Target& target) {
  return Planner(model, index, target).run();
}

}  // namespace trtdyno::graph
