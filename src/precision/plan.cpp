#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "graph/multiply_adds.hpp"
#include "precision/attention.hpp"
#include "precision/steps.hpp"

namespace trtdyno::precision {

namespace {

std::map<std::string, double> count_multiply_adds(const Graph& graph, const GraphIndex& index,
                                                  const Statistics& statistics) {
  const auto shape_of = [&](const std::string& value) -> std::optional<Shape> {
    const Observed* const seen = statistics.find(value);
    return seen != nullptr && seen->count > 0 ? seen->shape : graph::declared_shape(value, index);
  };
  std::map<std::string, double> counts;
  for (const Node& node : graph.proto().graph().node()) {
    const std::optional<double> count = graph::multiply_adds(node, shape_of);
    if (!count) return {};
    if (*count > 0) counts[key_of(node)] = *count;
  }
  return counts;
}

std::map<std::string, std::vector<float>> powers_in(const ChannelTable& table) {
  std::map<std::string, std::vector<float>> powers;
  for (const auto& [key, channels] : table) {
    if (key.second != ChannelsAt::last || !channels.is_finite()) continue;
    std::vector<float>& own = powers[key.first] = channels.variances();
    std::ranges::transform(own, channels.means(), own.begin(),
                           [](float variance, float mean) { return variance + mean * mean; });
  }
  return powers;
}

}  // namespace

Pins pinned_nodes(const GraphIndex& index, const Request& request) {
  if (request.pins.empty()) return {};
  std::set<std::string> known;
  for (const Node* node : index.nodes()) known.insert({label_of(*node), node->op_type()});
  const auto pins = expand_keys("--layer-precision", "node or operator", request.pins,
                                {known.begin(), known.end()});
  Pins pinned;
  for (const Node* node : index.nodes()) {
    // An exact operator still wins over a pattern that fits the name.
    const bool by_name =
        request.pins.contains(label_of(*node)) || !request.pins.contains(node->op_type());
    const auto pin = pins.find(by_name ? label_of(*node) : node->op_type());
    if (pin != pins.end()) pinned[node] = pin->second;
  }
  return pinned;
}

void check_pins(const Graph& graph, const Request& request) {
  if (request.pins.empty()) return;
  for (const auto& [name, dtype] : request.pins) {
    const NumberFormat* const format = find_format(dtype);
    if (dtype != DType::float32 &&
        (format == nullptr || (format != request.half && format != request.quantised)))
      reject("--layer-precision: {} is not used in this conversion; add it to --precision",
             traits(dtype).short_name);
  }
  // The nodes of a function get their names when it is inlined.
  if (graph.proto().functions().empty()) pinned_nodes(GraphIndex(graph), request);
}

Plan make_plan(const Graph& graph, const Request& request, const Statistics& statistics,
               const Calibration& calibration) {
  Plan plan{
      request.half,         request.quantised,        request.convert_io,         {},
      calibration.divisors, calibration.ranges,       calibration.smoothing,      calibration.means,
      calibration.noise,    calibration.result_peaks, request.avoids_fp32_between};
  const GraphIndex index(graph);
  plan.multiply_adds = count_multiply_adds(graph, index, statistics);
  if (plan.quantised != nullptr && plan.quantised->is_in_blocks())
    plan.powers = powers_in(statistics.channels);
  const Pins pins = pinned_nodes(index, request);
  for (const Node* node : index.nodes()) plan.nodes[key_of(*node)] = {};
  if (plan.quantised != nullptr) choose_quantised(graph, index, pins, request, plan);
  if (plan.half != nullptr) choose_half(graph, index, pins, request, statistics, plan);
  keep_fp32_layers_whole(plan);
  return plan;
}

void keep_fp32_layers_whole(Plan& plan) {
  if (plan.quantised == nullptr || !plan.quantised->is_in_blocks()) return;
  for (auto& [key, node] : plan.nodes) {
    if (node.needs_fp32 && !node.pinned && std::exchange(node.quantised, false))
      node.why_unquantised = "it needs FP32, and INT4 kernels are for 16 bits";
  }
}

double quantised_share(const Plan& plan) {
  double all = 0;
  double quantised = 0;
  for (const auto& [key, count] : plan.multiply_adds) {
    all += count;
    quantised += plan.nodes.at(key).quantised ? count : 0;
  }
  return all > 0 ? quantised / all : 0;
}

Names free_half_nodes(const Graph& graph, const Plan& plan) {
  Names keys;
  for (const GraphIndex index(graph); const Node* node : index.nodes()) {
    if (const NodePlan& own = plan.nodes.at(key_of(*node)); own.half && !own.pinned)
      keys.push_back(key_of(*node));
  }
  return keys;
}

Names free_quantised_layers(const Graph& graph, const Plan& plan) {
  Names keys;
  for (const GraphIndex index(graph); const Node* node : index.nodes()) {
    const NodePlan& own = plan.nodes.at(key_of(*node));
    if (own.quantised && !own.pinned && channel_axis(*node, index)) keys.push_back(key_of(*node));
  }
  return keys;
}

Names free_attention_products(const Graph& graph, const Plan& plan) {
  Names keys;
  for (const GraphIndex index(graph); const auto& [scores, softmax, mix] : find_attention(index)) {
    const NodePlan& own = plan.nodes.at(key_of(*mix));
    if (own.quantised && !own.pinned) keys.insert(keys.end(), {key_of(*scores), key_of(*mix)});
  }
  return keys;
}

bool has_int8_attention(const Graph& graph, const Plan& plan) {
  const GraphIndex index(graph);
  return std::ranges::any_of(find_attention(index), [&](const Attention& attention) {
    return plan.nodes.at(key_of(*attention.mix)).quantised;
  });
}

void quantise_likewise(Plan& built, const Plan& checked) {
  for (auto& [key, node] : built.nodes) {
    if (const auto same = checked.nodes.find(key); same != checked.nodes.end()) {
      node.quantised = same->second.quantised;
      node.why_unquantised = same->second.why_unquantised;
    }
  }
}

std::map<std::string, std::string> values_in_fp32(const Graph& graph, const Plan& plan) {
  const auto quantised =
      plan.quantised != nullptr ? quantised_nodes(graph, plan) : std::set<std::string>();
  const GraphIndex index(graph);
  const auto is_dequantised = [&](const std::string& input) {
    return is_op(index.producer(input), {"DequantizeLinear"});
  };
  std::map<std::string, std::string> values;
  for (const Node* node : index.nodes()) {
    const NodePlan& own = plan.nodes.at(key_of(*node));
    if (!own.needs_fp32 || own.why_fp32.empty() || quantised.contains(key_of(*node)) ||
        std::ranges::any_of(node->input(), is_dequantised))
      continue;
    for (const std::string& output : node->output()) {
      if (index.is_float(output)) values[output] = node->name();
    }
  }
  return values;
}

}  // namespace trtdyno::precision
