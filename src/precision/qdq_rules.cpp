#include <set>

#include "core/fail.hpp"
#include "precision/attention.hpp"
#include "precision/layer_weights.hpp"
#include "precision/steps.hpp"

namespace trtdyno::precision {
namespace {

/// With ranges this far apart, the narrower one would keep under four of its seven bits.
constexpr double kUnlike = 12;
constexpr std::int64_t kFp8Channels = 16;
/// Of a layer's output. See Calibration::noise.
constexpr double kMostNoise = 0.2;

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
  if (plan.noise.contains(key_of(node)) && plan.noise.at(key_of(node)) > kMostNoise)
    return "rounding would drown its output in noise";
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

std::string objection_to_blocks(const Node& layer, const GraphIndex& index, bool pinned) {
  const auto form = LayerWeights::form_of(layer, index);
  if (!form || form->channels != ChannelsAt::last) return "INT4 is for plain products";
  if (block_size_for(static_cast<std::int64_t>(form->inputs)) == 0)
    return "no block of 32 divides its depth";
  return !pinned && ends_the_model(layer, index)
             ? "it is the last layer, whose rounding nothing evens out"
             : "";
}

/// Empty if the layer is quantised.
std::string why_unquantised(const Node& layer, const GraphIndex& index, const Pins& pins,
                            const Plan& plan) {
  if (plan.quantised->is_in_blocks() && (!pins.contains(&layer) || pins.at(&layer) == DType::int4))
    return objection_to_blocks(layer, index, pins.contains(&layer));
  if (!plan.quantised->is_in_blocks() && !range_of(layer.input(0), index, plan.ranges))
    return "its input has no calibrated range";
  if (!pins.contains(&layer)) return objection_to(layer, index, plan);
  return pins.at(&layer) == plan.quantised->dtype ? "" : "it is pinned";
}

/// Empty if both of its products are quantised.
std::string why_unquantised(const Attention& attention, const GraphIndex& index, const Pins& pins,
                            const Request& request, const Plan& plan) {
  const auto& [scores, softmax, mix] = attention;
  for (const Node* node : {scores, mix}) {
    if (pins.contains(node) && pins.at(node) != DType::int8) return "it is pinned";
  }
  if (!has_heads(attention, index)) return "INT8 attention needs heads that are split and merged";
  if (!request.int8_attention.contains(key_of(*softmax)))
    return "INT8 attention needs fixed sizes in sixteens, and at most 128 tokens";
  for (const std::string& value : {scores->input(0), scores->input(1), mix->input(1)}) {
    if (!range_of(value, index, plan.ranges)) return "its input has no calibrated range";
  }
  return "";
}

void choose_attention(const GraphIndex& index, const Pins& pins, const Request& request,
                      Plan& plan) {
  for (const Attention& attention : find_attention(index)) {
    const std::string why = why_unquantised(attention, index, pins, request, plan);
    const bool pinned = pins.contains(attention.scores) || pins.contains(attention.mix);
    for (const Node* node : {attention.scores, attention.mix})
      plan.nodes.at(key_of(*node)) = {
          .quantised = why.empty(), .why_unquantised = why, .pinned = why.empty() && pinned};
  }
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

bool only_rearranges(const Node* node) {
  return is_op(node,
               {"Reshape", "Transpose", "Flatten", "Squeeze", "Unsqueeze", "Identity", "Dropout"});
}

bool keeps_levels(const Node* node) {
  if (!is_op(node, {"Resize"})) return is_op(node, {"MaxPool", "Concat", "Split", "Slice"});
  const onnx::AttributeProto* const mode = graph::find_attribute(*node, "mode");
  return mode == nullptr || mode->s() == "nearest";
}

const std::string* gated_input(const std::string& value, const GraphIndex& index) {
  const Node* const node = index.producer(value);
  if (is_op(node, {"HardSwish"}) && index.readers(node->input(0)).size() == 1)
    return &node->input(0);
  for (int place = 0; is_op(node, {"Mul"}) && place < 2; ++place) {
    const Node* const gate = index.producer(node->input(1 - place));
    if (is_op(gate, {"Sigmoid", "HardSigmoid"}) && gate->input(0) == node->input(place) &&
        index.readers(gate->input(0)).size() == 2)
      return &node->input(place);
  }
  return nullptr;
}

const std::string* excited_input(const Node* node, const GraphIndex& index) {
  for (int place = 0; is_op(node, {"Mul"}) && place < 2; ++place) {
    const Node* const gate = index.producer(node->input(1 - place));
    if (is_op(gate, {"Sigmoid", "HardSigmoid"}) && gate->input(0) != node->input(place) &&
        std::ranges::any_of(index.readers(node->input(place)), is_mean))
      return &node->input(place);
  }
  return nullptr;
}

bool is_mean(const Node* node) { return is_op(node, {"GlobalAveragePool", "ReduceMean"}); }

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
  const auto is_convolved = [&](const std::string& value) {
    const std::string* const gated = gated_input(value, index);
    return is_op(index.producer(gated != nullptr ? *gated : value), {"Conv", "BatchNormalization"});
  };
  for (const Node* node : index.nodes()) {
    const bool joins = (is_op(node, {"Add"}) && std::ranges::any_of(node->input(), is_convolved)) ||
                       excited_input(node, index) != nullptr;
    if (!joins && !keeps_levels(node) && weights_of(*node, index) == nullptr) continue;
    for (const std::string& input : node->input()) {
      if (index.is_float(input) && index.constant(input) == nullptr &&
          (joins || is_op(node, {"Concat"}) || input == node->input(0)))
        values.insert(input);
    }
  }
  for (const auto& [value, axis] : attention_operands(index)) values.insert(value);
  return {values.begin(), values.end()};
}

void choose_quantised(const Graph& graph, const GraphIndex& index, const Pins& pins,
                      const Request& request, Plan& plan) {
  for (const Node* node : index.nodes()) {
    NodePlan& own = plan.nodes.at(key_of(*node));
    if (channel_axis(*node, index)) {
      own.why_unquantised = why_unquantised(*node, index, pins, plan);
      own.quantised = own.why_unquantised.empty();
      own.pinned = own.quantised && pins.contains(node);
    } else {
      own.quantised = (is_op(node, {"Add"}) || keeps_levels(node) || is_mean(node) ||
                       excited_input(node, index) != nullptr) &&
                      !pins.contains(node) && !plan.quantised->is_in_blocks();
    }
  }
  keep_detector_head(graph, index, pins, plan);
  if (plan.quantised->dtype == DType::int8) choose_attention(index, pins, request, plan);
  decide_lone_stem(graph, plan);
  for (const auto& [node, dtype] : pins) {
    const NodePlan& own = plan.nodes.at(key_of(*node));
    if (dtype == plan.quantised->dtype && !own.quantised)
      reject("--layer-precision: {} cannot be {}, since {}; leave it out", quote(label_of(*node)),
             plan.quantised->name,
             own.why_unquantised.empty()
                 ? "only convolutions and products with constant weights can"
                 : own.why_unquantised);
  }
}

}  // namespace trtdyno::precision
