#include "core/dtype.hpp"
#include "graph/traversal.hpp"
#include "precision/equalise.hpp"
#include "precision/steps.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::precision {
namespace {

/// The type that a node computes in; nothing if it does not compute in floating point.
std::optional<DType> precision_of(const Node& node, const GraphIndex& index) {
  if (is_op(&node, {"Cast", "Constant", "Shape", "Size", "QuantizeLinear", "DequantizeLinear"}))
    return std::nullopt;
  const Node* const source = node.input_size() > 1 ? index.producer(node.input(1)) : nullptr;
  if (is_op(&node, {"Conv", "ConvTranspose", "Gemm", "MatMul"}) &&
      is_op(source, {"DequantizeLinear"}))
    return dtype_from_onnx(index.type(source->input(0)));
  for (const auto* values : {&node.output(), &node.input()}) {
    for (const std::string& value : *values) {
      if (const auto dtype = dtype_from_onnx(index.type(value)); dtype && is_floating(*dtype))
        return dtype;
    }
  }
  return std::nullopt;
}

void count_nodes(const Graph& graph, Conversion& report) {
  const GraphIndex index(graph);
  std::map<std::string, std::string> by_label;
  for (const Node* node : index.nodes()) {
    if (const auto dtype = precision_of(*node, index))
      ++report.nodes[by_label[label_of(*node)] = traits(*dtype).short_name];
  }
  for (KeptNode& kept : report.kept) {
    if (kept.precision.empty())
      kept.precision = by_label.contains(kept.node) ? by_label.at(kept.node) : "float";
  }
  report.opset = graph::opset_of(graph.proto());
}

/// In the graph's order: those with no Q/DQ, and then those in FP32.
std::vector<KeptNode> list_kept(const Graph& graph, const Plan& plan) {
  std::vector<KeptNode> kept;
  for (const auto& [reason, type] :
       {std::pair{&NodePlan::why_unquantised, ""}, {&NodePlan::why_fp32, "fp32"}}) {
    graph::for_each_node(
        graph.proto().graph(), [&, reason = reason, type = type](const Node& node, bool) {
          if (const std::string& why = plan.nodes.at(key_of(node)).*reason; !why.empty())
            kept.push_back({label_of(node), node.op_type(), type, why});
        });
  }
  return kept;
}

std::map<std::string, double> share_multiply_adds(const Graph& graph, const Plan& plan) {
  const GraphIndex index(graph);
  double all = 0;
  std::map<std::string, double> shares;
  for (const auto& [key, count] : plan.multiply_adds) {
    const NodePlan& own = plan.nodes.at(key);
    DType dtype = precision_of(*index.producer(key), index).value_or(DType::float32);
    if (own.half && dtype == DType::float32) dtype = plan.half->dtype;
    if (own.quantised) dtype = plan.quantised->dtype;
    shares[std::string(traits(dtype).short_name)] += count;
    all += count;
  }
  for (auto& [type, share] : shares) share /= all;
  return shares;
}

std::vector<SensitiveLayer> list_sensitive(const Graph& graph, const Plan& plan) {
  constexpr std::size_t kMostListed = 10;
  std::vector<SensitiveLayer> layers;
  for (const Node& node : graph.proto().graph().node()) {
    if (const auto noise = plan.noise.find(key_of(node)); noise != plan.noise.end())
      layers.push_back({label_of(node), noise->second, plan.nodes.at(key_of(node)).quantised});
  }
  std::ranges::stable_sort(layers, std::greater(), &SensitiveLayer::noise);
  layers.resize(std::min(layers.size(), kMostListed));
  return layers;
}

void quantise(Graph& graph, Plan& plan, HalfNodes& halves) {
  const bool stays_in_int8 = plan.avoids_fp32_between && has_int8_attention(graph, plan);
  if (stays_in_int8) make_attention_fusable(graph, plan, halves);
  for (const Divisors& values : {rescaled_values(graph, plan.divisors), plan.smoothing}) {
    for (const auto& [value, factors] : values) plan.rescaled.insert(value);
  }
  graph = equalise(std::move(graph), plan.divisors);
  apply_smoothing(graph, plan, halves);
  correct_biases(graph, plan, halves);
  if (stays_in_int8) quantise_results(graph, plan, halves);
  insert_qdq(graph, plan, halves);
}

}  // namespace

Applied apply_plan(Graph graph, Plan plan) {
  Conversion report{.kept = list_kept(graph, plan),
                    .mac_share = share_multiply_adds(graph, plan),
                    .sensitive = list_sensitive(graph, plan)};
  for (const Node& node : graph.proto().graph().node()) {
    if (is_op(&node, {"Conv", "ConvTranspose", "Gemm", "MatMul"}) &&
        plan.nodes.at(key_of(node)).quantised && !plan.quantised->is_in_blocks())
      report.quantised.push_back(label_of(node));
  }
  HalfNodes halves;
  for (const auto& [key, node] : plan.nodes) {
    if (node.half) halves.insert(key);
  }
  if (plan.quantised != nullptr && plan.quantised->is_in_blocks()) {
    insert_block_weights(graph, plan, halves);
  } else if (plan.quantised != nullptr) {
    quantise(graph, plan, halves);
  }
  if (plan.half != nullptr) convert_to_half(graph, plan, halves);
  graph = rewrite::remove_unused_constants(std::move(graph));
  count_nodes(graph, report);
  return {std::move(graph), report, std::move(plan.rescaled)};
}

}  // namespace trtdyno::precision
