#include <set>

#include "core/fail.hpp"
#include "precision/steps.hpp"

namespace trtdyno::precision {
namespace {

/// With ranges this far apart, the narrower one would keep under four of its seven bits.
constexpr double kUnlike = 12;
constexpr std::int64_t kFp8Channels = 16;

bool only_rearranges(const Node* node) {
  return is_op(node,
               {"Reshape", "Transpose", "Flatten", "Squeeze", "Unsqueeze", "Identity", "Dropout"});
}

const Node* source_of(const std::string& value, const GraphIndex& index) {
  const Node* node = index.producer(value);
  while (only_rearranges(node)) node = index.producer(node->input(0));
  return node;
}

bool ends_the_model(const Node& node, const GraphIndex& index) {
  return std::ranges::all_of(index.readers(node.output(0)), [&](const Node* reader) {
    return (only_rearranges(reader) || is_op(reader, {"Softmax"})) &&
           ends_the_model(*reader, index);
  });
}

std::string objection_to(const Node& node, const GraphIndex& index, const Plan& plan) {
  const bool fp8 = plan.quantised->dtype == DType::float8_e4m3;
  const Node* const source = source_of(node.input(0), index);
  const onnx::TensorProto& weights = *index.constant(node.input(1));
  if (is_op(source, {"Softmax"})) return "it decodes probabilities, as a detector's head does";
  if (joins_unlike_ranges(source, index, plan.ranges))
    return "its input joins values of unlike ranges";
  if (is_op(&node, {"Gemm"}) && ends_the_model(node, index))
    return "it is the classifier, where 8 bits gain little";
  if (is_op(&node, {"ConvTranspose"}) && (fp8 || int_attribute(node, "group", 1) != 1))
    return "TensorRT has no such deconvolution";
  // Without an FP8 kernel, TensorRT-RTX multiplies the unscaled values in FP16, which overflows.
  const int first = is_op(&node, {"MatMul"}) ? weights.dims_size() - 2 : 0;
  const bool odd = weights.dims(first) % kFp8Channels != 0 ||
                   weights.dims(first + 1) % kFp8Channels != 0 ||
                   int_attribute(node, "group", 1) != 1;
  return fp8 && odd ? "FP8 kernels need channels in sixteens, and no groups" : "";
}

/// Empty if the layer is quantised.
std::string why_unquantised(const Node& layer, const GraphIndex& index, const Pins& pins,
                            const Plan& plan) {
  if (!range_of(layer.input(0), index, plan.ranges)) return "its input has no calibrated range";
  if (!pins.contains(&layer)) return objection_to(layer, index, plan);
  return pins.at(&layer) == plan.quantised->dtype ? "" : "it is pinned";
}

}  // namespace

const onnx::TensorProto* weights_of(const Node& node, const GraphIndex& index) {
  const bool is_layer =
      is_op(&node, {"Conv", "ConvTranspose", "Gemm", "MatMul"}) && node.input_size() > 1;
  return is_layer ? index.constant(node.input(1)) : nullptr;
}

std::optional<std::int64_t> channel_axis(const Node& node, const GraphIndex& index) {
  const onnx::TensorProto* const weights = weights_of(node, index);
  if (weights == nullptr || !index.is_float(node.input(1)) || weights->dims_size() < 2 ||
      index.constant(node.input(0)) != nullptr)
    return std::nullopt;
  if (is_op(&node, {"MatMul"})) return weights->dims_size() - 1;
  return is_op(&node, {"Conv"}) || int_attribute(node, "transB", 0) != 0 ? 0 : 1;
}

std::optional<double> range_of(const std::string& value, const GraphIndex& index,
                               const Ranges& ranges) {
  const auto found = ranges.find(value);
  if (found == ranges.end() || !index.is_float(value) || index.constant(value) != nullptr)
    return std::nullopt;
  return found->second;
}

bool joins_unlike_ranges(const Node* node, const GraphIndex& index, const Ranges& ranges) {
  if (!is_op(node, {"Concat"})) return false;
  std::vector<double> own;
  for (const std::string& input : node->input()) {
    if (const double range = range_of(input, index, ranges).value_or(0); range > 0)
      own.push_back(range);
  }
  return !own.empty() && std::ranges::max(own) > kUnlike * std::ranges::min(own);
}

Names values_to_calibrate(const Graph& graph) {
  const GraphIndex index(graph);
  std::set<std::string> values;
  for (const Node& node : graph.proto().graph().node()) {
    if (!is_op(&node, {"Conv", "ConvTranspose", "Gemm", "MatMul", "MaxPool", "Concat", "Add"}))
      continue;
    for (int place = 0; place < node.input_size(); ++place) {
      const std::string& input = node.input(place);
      const bool residual =
          node.input_size() == 2 &&
          is_op(index.producer(node.input(1 - place % 2)), {"Conv", "BatchNormalization"});
      if (index.is_float(input) && index.constant(input) == nullptr &&
          (residual || !is_op(&node, {"Add"})))
        values.insert(input);
    }
  }
  return {values.begin(), values.end()};
}

void choose_quantised(const Graph& graph, const GraphIndex& index, const Pins& pins, Plan& plan) {
  for (const Node& node : graph.proto().graph().node()) {
    NodePlan& own = plan.nodes.at(key_of(node));
    if (channel_axis(node, index)) {
      own.why_unquantised = why_unquantised(node, index, pins, plan);
      own.quantised = own.why_unquantised.empty();
    } else {
      own.quantised = is_op(&node, {"Add", "MaxPool", "Concat"}) && !pins.contains(&node);
    }
  }
  for (const auto& [node, dtype] : pins) {
    if (dtype == plan.quantised->dtype && !plan.nodes.at(key_of(*node)).quantised)
      reject(
          "--layer-precision: {} cannot be {}; only convolutions and products with constant "
          "weights and a calibrated input can",
          quote(label_of(*node)), plan.quantised->name);
  }
}

}  // namespace trtdyno::precision
