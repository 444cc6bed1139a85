#include "precision/regions.hpp"

#include "precision/steps.hpp"

namespace trtdyno::precision {
namespace {

/// A long skip, as in a U-Net, would otherwise make one block of most of the model.
constexpr std::size_t kMostLayers = 8;

/// The places of the nodes that start a block. Masks and shapes, which no layer makes or reads, do
/// not count as forks.
std::set<int> find_cuts(const onnx::GraphProto& graph, const GraphIndex& index) {
  std::unordered_map<std::string, std::size_t> unread;
  const auto is_layer = [&](const Node* node) { return weights_of(*node, index) != nullptr; };
  for (const onnx::ValueInfoProto& input : graph.input()) {
    const auto& readers = index.readers(input.name());
    if (std::ranges::any_of(readers, is_layer)) unread[input.name()] = readers.size();
  }
  std::set<int> cuts;
  std::optional<int> narrow_place;
  std::size_t layers = 0;
  for (int place = 0; const Node& node : graph.node()) {
    if (unread.size() <= 1) narrow_place = place;
    bool from_layer = weights_of(node, index) != nullptr;
    if (from_layer) {
      if (layers > 0 && (narrow_place || layers == kMostLayers)) {
        cuts.insert(narrow_place.value_or(place));
        layers = 0;
      }
      narrow_place.reset();
      ++layers;
    }
    for (const std::string& input : node.input()) {
      from_layer |= unread.contains(input);
      if (unread.contains(input) && --unread[input] == 0) unread.erase(input);
    }
    for (const std::string& output : node.output()) {
      if (from_layer && index.is_float(output) && !index.readers(output).empty())
        unread[output] = index.readers(output).size();
    }
    ++place;
  }
  return cuts;
}

double depth_of(const Node& layer, const GraphIndex& index) {
  const auto& extents = weights_of(layer, index)->dims();
  const std::int64_t outputs = channel_axis(layer, index).value_or(-1);
  double depth = 1;
  for (int axis = 0; axis < extents.size(); ++axis)
    depth *= axis == outputs ? 1 : static_cast<double>(extents[axis]);
  return depth;
}

}  // namespace

std::vector<Block> find_blocks(const Graph& graph) {
  const GraphIndex index(graph);
  const std::set<int> cuts = find_cuts(graph.proto().graph(), index);
  std::vector<Block> blocks(1);
  Names forms(1);
  for (int place = 0; const Node& node : graph.proto().graph().node()) {
    if (cuts.contains(place++)) {
      blocks.emplace_back();
      forms.emplace_back();
    }
    if (node.output_size() == 0) continue;
    blocks.back().labels.push_back(label_of(node));
    blocks.back().first_outputs.push_back(key_of(node));
    if (const onnx::TensorProto* const weights = weights_of(node, index)) {
      blocks.back().layers.push_back(
          {label_of(node), node.input(0), node.output(0), depth_of(node, index)});
      forms.back() +=
          node.op_type() + format_shape({weights->dims().begin(), weights->dims().end()});
    }
  }
  std::map<std::string, std::size_t> groups;
  for (std::size_t at = 0; at < blocks.size(); ++at)
    blocks[at].group = groups.try_emplace(forms[at], groups.size()).first->second;
  return blocks.front().layers.empty() ? std::vector<Block>() : blocks;
}

}  // namespace trtdyno::precision
