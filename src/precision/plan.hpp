#pragma once

#include <map>
#include <set>

#include "precision/formats.hpp"
#include "precision/statistics.hpp"
#include "trtdyno/result/precision.hpp"

namespace trtdyno::precision {

/// What a conversion is asked for.
struct Request {
  const NumberFormat* half = nullptr;
  /// Only the nodes that are pinned to `half` get it.
  bool only_pinned = false;
  const NumberFormat* quantised = nullptr;
  bool convert_io = false;
  /// By node or by operator. A name may hold one `*`.
  std::map<std::string, DType> pins;
  /// See attention_for_int8().
  std::set<std::string> int8_attention;
  /// The runtime computes in FP32 between INT8 products. So where attention is in INT8, it gets the
  /// form that fuses, and the other products' results get Q/DQ.
  bool avoids_fp32_between = false;
};

/// How one node computes. A reason is for the report, and is empty where nothing needs telling.
struct NodePlan {
  bool half = false;
  std::string why_fp32;
  /// A layer or one of attention's products then reads both operands through Q/DQ. A sum, a pooling
  /// or a concatenation does where that lets TensorRT fuse it with such layers.
  bool quantised = false;
  std::string why_unquantised;
  bool pinned = false;
  /// It would go wrong in 16 bits, and does not merely lack such a form.
  bool needs_fp32 = false;
};

/// All that a conversion does, as plain data.
struct Plan {
  const NumberFormat* half = nullptr;
  const NumberFormat* quantised = nullptr;
  bool convert_io = false;
  /// By each node's first output.
  std::map<std::string, NodePlan> nodes;
  Divisors divisors;
  /// Of the values once they are divided.
  Ranges ranges;
  /// As in Calibration.
  Divisors smoothing;
  std::map<std::string, std::vector<float>> means;
  std::map<std::string, double> noise;
  std::map<std::string, std::vector<float>> result_peaks;
  /// As in Request.
  bool avoids_fp32_between = false;
  /// The mean square of each channel of the layers' inputs, where it is known.
  std::map<std::string, std::vector<float>> powers;
  /// By node. Empty unless all are known.
  std::map<std::string, double> multiply_adds;
  /// The inputs and outputs that hold ids or coordinates, which `convert_io` leaves in FP32.
  std::set<std::string> exact_ports;

  // Filled in as the plan is applied.

  /// The Muls that read a product's result through Q/DQ, and give its channels their scales back.
  std::set<std::string> restoring_gains;
  /// The values that keep their names and change their scales.
  std::set<std::string> rescaled;
};

/// Rejects a pin that names no node, or a type that `request` does not use.
void check_pins(const graph::Graph& graph, const Request& request);

/// Raises `graph` to the lowest opset in which its operators take the request's types. Where that
/// fails they keep FP32, or it is an error if the types cannot be written at all.
graph::Graph raise_for(graph::Graph graph, const Request& request);

// The rest take a graph that has its types, no local functions, and its constants as initialisers.

/// Takes INT4 from the layers that need FP32 among 16-bit ones.
void keep_fp32_layers_whole(Plan& plan);

/// Of the multiply-adds. With less, it would not be the precision that was asked for.
inline constexpr double kLeastQuantised = 0.8;
/// Of the multiply-adds, or 0 if they are not known.
double quantised_share(const Plan& plan);
/// Takes the Q/DQ from a first convolution that feeds only layers with none, since it would
/// write one of the model's largest values in FP32. Gives them back if too little stays quantised.
void decide_lone_stem(const graph::Graph& graph, Plan& plan);

/// The values whose ranges quantising may need.
Names values_to_calibrate(const graph::Graph& graph);

/// The first plan, by the rules.
Plan make_plan(const graph::Graph& graph, const Request& request, const Statistics& statistics,
               const Calibration& calibration);

/// The first outputs of the nodes that would read through Q/DQ.
std::set<std::string> quantised_nodes(const graph::Graph& graph, const Plan& plan);

/// The first outputs of the nodes that compute in 16 bits and are not pinned, in the graph's order.
Names free_half_nodes(const graph::Graph& graph, const Plan& plan);

/// The same for the quantised layers.
Names free_quantised_layers(const graph::Graph& graph, const Plan& plan);
/// The same for attention's quantised products.
Names free_attention_products(const graph::Graph& graph, const Plan& plan);
bool has_int8_attention(const graph::Graph& graph, const Plan& plan);
/// Gives Q/DQ to the very nodes that have them in `checked`.
void quantise_likewise(Plan& built, const Plan& checked);
/// The outputs of the nodes that need FP32 and are not quantised, with each node's name.
std::map<std::string, std::string> values_in_fp32(const graph::Graph& graph, const Plan& plan);

struct Applied {
  graph::Graph graph;
  /// But for the calibration and the check.
  Conversion report;
  std::set<std::string> rescaled;
};

Applied apply_plan(graph::Graph graph, Plan plan);

}  // namespace trtdyno::precision
