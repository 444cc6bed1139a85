#include <ranges>

#include "precision/steps.hpp"

namespace trtdyno::precision {
namespace {

class Placer {
 public:
  Placer(const GraphIndex& index, const Plan& plan) : index_(index), plan_(plan) {}

  QdqPlacement run(const onnx::GraphProto& graph) {
    std::vector<const Node*> nodes;
    for (const Node& node : graph.node()) {
      if (plan_.nodes.at(key_of(node)).quantised) nodes.push_back(&node);
    }
    for (const Node* node : nodes) {
      if (const auto axis = channel_axis(*node, index_)) {
        placed_.weights[node] = *axis;
        read_quantised(*node, node->input(0));
      }
    }
    for (const Node* node : nodes) {
      if (is_op(node, {"Add"})) add_residual(*node);
    }
    // From the end, so that a scale is passed back along a chain.
    for (const Node* node : nodes | std::views::reverse) {
      if (plan_.quantised->dtype == DType::int8 && is_op(node, {"MaxPool", "Concat"}))
        share_scale(*node);
    }
    for (auto& [value, range] : placed_.ranges) range = placed_.ranges.at(leader_of(value));
    return std::move(placed_);
  }

 private:
  std::optional<double> calibrated(const std::string& value) const {
    return range_of(value, index_, plan_.ranges);
  }

  void read_quantised(const Node& node, const std::string& value) {
    placed_.reads[&node].push_back(value);
    placed_.ranges.try_emplace(value, calibrated(value).value_or(0));
  }

  bool is_quantised_convolution(const std::string& value) const {
    const Node* const node = index_.producer(value);
    if (index_.readers(value).size() != 1) return false;
    return is_op(node, {"BatchNormalization"})
               ? is_quantised_convolution(node->input(0))
               : is_op(node, {"Conv"}) && placed_.weights.contains(node);
  }

  bool is_quantised_next(const std::string& value) const {
    const auto passes_on = [&](const Node* reader) {
      return is_op(reader, {"Relu", "Clip"}) && placed_.ranges.contains(reader->output(0));
    };
    return placed_.ranges.contains(value) || std::ranges::any_of(index_.readers(value), passes_on);
  }

  /// TensorRT fuses a sum into the convolution before it, if the other term is quantised too.
  void add_residual(const Node& node) {
    if (node.input_size() != 2) return;
    for (const int branch : {0, 1}) {
      const std::string& shortcut = node.input(1 - branch);
      if (!is_quantised_convolution(node.input(branch)) || !calibrated(shortcut)) continue;
      if (placed_.ranges.contains(shortcut) || is_quantised_next(node.output(0)))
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
      const double range = placed_.ranges.at(leader_of(node.output(0)));
      const double own =
          placed_.ranges.contains(input) ? placed_.ranges.at(leader_of(input)) : range;
      return calibrated(input) && std::max(own, range) <= 2 * std::min(own, range);
    };
    if (!placed_.ranges.contains(node.output(0)) ||
        joins_unlike_ranges(&node, index_, plan_.ranges) ||
        !std::ranges::all_of(node.input(), alike))
      return;
    const std::string leader = leader_of(node.output(0));
    for (const std::string& input : node.input()) {
      if (placed_.ranges.contains(input))
        placed_.ranges[leader] = std::max(placed_.ranges[leader], placed_.ranges[leader_of(input)]);
      read_quantised(node, input);
      if (leader_of(input) != leader) leaders_.emplace(leader_of(input), leader);
    }
  }

  const GraphIndex& index_;
  const Plan& plan_;
  std::map<std::string, std::string> leaders_;
  QdqPlacement placed_;
};

}  // namespace

QdqPlacement place_qdq(const Graph& graph, const GraphIndex& index, const Plan& plan) {
  return Placer(index, plan).run(graph.proto().graph());
}

std::set<std::string> quantised_nodes(const Graph& graph, const Plan& plan) {
  const GraphIndex index(graph);
  std::set<std::string> keys;
  for (const auto& [node, values] : place_qdq(graph, index, plan).reads) keys.insert(key_of(*node));
  return keys;
}

}  // namespace trtdyno::precision
