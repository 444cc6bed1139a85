#pragma once

#include "graph/graph_index.hpp"
#include "precision/plan.hpp"

// The steps of make_plan() and apply_plan().
namespace trtdyno::precision {

using graph::Graph;
using graph::GraphIndex;
using graph::int_attribute;
using graph::is_op;
using graph::key_of;
using graph::label_of;
using graph::Node;

/// The pinned nodes' types. A pin by name wins over one by operator.
using Pins = std::unordered_map<const Node*, DType>;
Pins pinned_nodes(const GraphIndex& index, const Request& request);

/// Which of a node's operands become 16-bit if the node does.
struct HalfForm {
  std::vector<bool> inputs;
  std::vector<bool> outputs;
  /// Why it has no such form; empty if it has.
  std::string obstacle;
};

/// From the operator's schema in the graph's opset.
HalfForm half_form(const Node& node, const GraphIndex& index, const Graph& graph, DType half);

/// A convolution's or a product's second input, if that is constant.
const onnx::TensorProto* weights_of(const Node& node, const GraphIndex& index);
/// The axis of the output channels in the weights of a layer that can be quantised.
std::optional<std::int64_t> channel_axis(const Node& node, const GraphIndex& index);
/// Nothing for a value that is not calibrated, or cannot be.
std::optional<double> range_of(const std::string& value, const GraphIndex& index,
                               const Ranges& ranges);
bool only_rearranges(const Node* node);
/// Whether it moves values without changing any, so that it can run on quantised ones.
bool keeps_levels(const Node* node);
/// The `x` of a value that is x * Sigmoid(x) or HardSwish(x), and is all that reads x; or else
/// null.
const std::string* gated_input(const std::string& value, const GraphIndex& index);
/// The features of squeeze-and-excitation's Mul, which scales them by a gate that convolutions
/// compute; or else null.
const std::string* excited_input(const Node* node, const GraphIndex& index);
/// Whatever its axes.
bool is_mean(const Node* node);
bool joins_unlike_ranges(const Node* node, const GraphIndex& index, const Ranges& ranges);

// The rules, which fill in `plan.nodes`.

void choose_quantised(const Graph& graph, const GraphIndex& index, const Pins& pins,
                      const Request& request, Plan& plan);
/// Takes the Q/DQ from a detector's last convolutions, but for those that give only scores.
void keep_detector_head(const Graph& graph, const GraphIndex& index, const Pins& pins, Plan& plan);
void choose_half(const Graph& graph, const GraphIndex& index, const Pins& pins,
                 const Request& request, const Statistics& statistics, Plan& plan);

// Applying a plan.

/// Where Q/DQ go.
struct QdqPlacement {
  /// The nodes whose weights, their second input, are quantised, with the output channels' axis.
  std::unordered_map<const Node*, std::int64_t> weights;
  /// For each node, the values that it reads through Q/DQ.
  std::unordered_map<const Node*, Names> reads;
  Ranges ranges;
};

QdqPlacement place_qdq(const GraphIndex& index, const Plan& plan);

/// The first outputs of the nodes that compute in 16 bits.
using HalfNodes = std::unordered_set<std::string>;

/// Of the plan's quantised type, for values within `range`.
float scale_for(double range, const Plan& plan);
/// 0 if no block divides it.
std::int64_t block_size_for(std::int64_t depth);
// The plan gains the values and the nodes that these three add.
void make_attention_fusable(Graph& graph, Plan& plan, HalfNodes& halves);
void apply_smoothing(Graph& graph, Plan& plan, HalfNodes& halves);
void quantise_results(Graph& graph, Plan& plan, HalfNodes& halves);
void correct_biases(Graph& graph, Plan& plan, HalfNodes& halves);
void insert_block_weights(Graph& graph, const Plan& plan, HalfNodes& halves);
/// Adds Q/DQ in FP32, and to `halves` those whose readers are among them.
void insert_qdq(Graph& graph, const Plan& plan, HalfNodes& halves);
void convert_to_half(Graph& graph, const Plan& plan, const HalfNodes& halves);

}  // namespace trtdyno::precision
