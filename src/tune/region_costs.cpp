#include "tune/region_costs.hpp"

#include <regex>

#include "runtime/layer_names.hpp"

namespace trtdyno::tuning {
namespace {

/// An engine that is loaded without its graph may have only its layers' names. A reformat's ends
/// with that of the layer that it serves. ONNX Runtime names a fused kernel for its output.
Names nodes_of(const LayerTime& layer, const runtime::IsKnown& is_known) {
  static const std::regex reformat(R"(^Reformatting CopyNode for \w+ Tensor \d+ to )");
  if (!layer.onnx_nodes.empty()) return layer.onnx_nodes;
  const std::string name = std::regex_replace(layer.name, reformat, "");
  const Names nodes = runtime::nodes_in_name(name, is_known);
  return nodes.empty() ? Names{runtime::stem_of(name, is_known)} : nodes;
}

}  // namespace

std::vector<double> time_shares(const std::vector<precision::Block>& blocks,
                                const std::vector<LayerTime>& layers) {
  std::unordered_map<std::string, std::size_t> regions;
  for (std::size_t at = 0; at < blocks.size(); ++at) {
    for (const Names* names : {&blocks[at].first_outputs, &blocks[at].labels}) {
      for (const std::string& name : *names) regions[name] = at;
    }
  }
  const auto is_known = [&](const std::string& name) { return regions.contains(name); };
  std::vector<double> shares(blocks.size());
  std::vector<std::size_t> owners{0};
  double placed = 0;
  double in_stages = 0;
  for (const LayerTime& layer : layers) {
    std::vector<std::size_t> named;
    for (const std::string& node : nodes_of(layer, is_known)) {
      if (regions.contains(node)) named.push_back(regions.at(node));
    }
    if (named.empty() && contains(layer.name, "{ForeignNode[")) {
      in_stages += layer.share;
      continue;
    }
    // A layer that names no node goes with the one before it.
    placed += named.empty() ? 0 : layer.share;
    owners = named.empty() ? std::vector{owners.back()} : named;
    for (const std::size_t owner : owners)
      shares[owner] += layer.share / static_cast<double>(owners.size());
  }
  // TensorRT shows a transformer as one stage, which holds the regions that no other layer names.
  if (const auto unnamed = std::ranges::count(shares, 0.0); unnamed > 0) {
    std::ranges::replace(shares, 0.0, in_stages / static_cast<double>(unnamed));
    placed += in_stages;
  }
  return placed > 0.5 ? shares : std::vector<double>();
}

std::vector<double> result_shares(const std::vector<precision::Block>& blocks,
                                  const std::map<std::string, double>& multiply_adds) {
  std::vector<double> shares;
  double all = 0;
  for (const precision::Block& block : blocks) {
    double& last = shares.emplace_back();
    for (const precision::WeightedLayer& layer : block.layers) {
      if (!multiply_adds.contains(layer.output)) return {};
      last = multiply_adds.at(layer.output) / layer.depth;
      all += last;
    }
  }
  if (!(all > 0)) return {};
  for (double& share : shares) share /= all;
  return shares;
}

}  // namespace trtdyno::tuning
