#include "precision/steps.hpp"

namespace trtdyno::precision {
namespace {

constexpr const char* kReason = "it is the first layer, and alone in 8 bits would be slower";

/// The layers that a node's results reach with no other layer between.
std::vector<const Node*> next_layers(const Node& first, const GraphIndex& index) {
  std::vector<const Node*> layers;
  std::unordered_set<const Node*> seen;
  for (std::vector<const Node*> open{&first}; !open.empty();) {
    const Node* const node = open.back();
    open.pop_back();
    for (const std::string& output : node->output()) {
      for (const Node* reader : index.readers(output)) {
        if (!seen.insert(reader).second || is_op(reader, {"Shape"})) continue;
        (channel_axis(*reader, index) ? layers : open).push_back(reader);
      }
    }
  }
  return layers;
}

}  // namespace

void decide_lone_stem(const Graph& graph, Plan& plan) {
  const GraphIndex index(graph);
  const auto is_layer = [&](const Node* node) { return channel_axis(*node, index).has_value(); };
  const auto stem = std::ranges::find_if(index.nodes(), is_layer);
  if (stem == index.nodes().end() || !is_op(*stem, {"Conv"})) return;
  NodePlan& own = plan.nodes.at(key_of(**stem));
  if (own.why_unquantised != kReason && (!own.quantised || own.pinned)) return;
  const std::vector<const Node*> next = next_layers(**stem, index);
  const auto is_quantised = [&](const Node* node) {
    return plan.nodes.at(key_of(*node)).quantised;
  };
  own.quantised = next.empty() || std::ranges::any_of(next, is_quantised);
  if (quantised_share(plan) < kLeastQuantised) own.quantised = true;
  own.why_unquantised = own.quantised ? "" : kReason;
}

}  // namespace trtdyno::precision
