#include <ranges>

#include "precision/attention.hpp"
#include "precision/steps.hpp"

namespace trtdyno::precision {
namespace {

/// A value that shares a scale loses at most two of its bits by it.
constexpr double kMostWidened = 4;

class Placer {
 public:
  Placer(const GraphIndex& index, const Plan& plan) : index_(index), plan_(plan) {}

  QdqPlacement run() {
    std::vector<const Node*> nodes;
    for (const Node* node : index_.nodes()) {
      if (plan_.nodes.at(key_of(*node)).quantised) nodes.push_back(node);
    }
    for (const Node* node : nodes) {
      if (const auto axis = channel_axis(*node, index_)) {
        placed_.weights[node] = *axis;
        read_quantised(*node, node->input(0));
      }
    }
    for (const Node* node : nodes) {
      if (is_op(node, {"Add"})) add_residual(*node);
      if (const std::string* const features = excited_input(node, index_))
        add_excitation(*node, *features);
    }
    for (const std::string& key : plan_.restoring_gains)
      read_quantised(*index_.producer(key), index_.producer(key)->input(0));
    for (const Attention& attention : find_attention(index_)) add_attention(attention);
    // From the end, so that a scale is passed back along a chain.
    for (const Node* node : nodes | std::views::reverse) {
      if (plan_.quantised->dtype == DType::int8 && keeps_levels(node)) share_scale(*node);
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

  bool is_quantised_gate(const std::string& value) const {
    const std::string* const gated = gated_input(value, index_);
    return gated != nullptr && index_.readers(value).size() == 1 && calibrated(value) &&
           placed_.weights.contains(index_.producer(*gated));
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
      if (!calibrated(shortcut)) continue;
      if (is_quantised_gate(node.input(branch))) {
        // The convolution takes in its activation and then has no room for the sum, which runs in
        // INT8.
        read_quantised(node, shortcut);
        read_quantised(node, node.input(branch));
        return;
      }
      if (!is_quantised_convolution(node.input(branch))) continue;
      if (placed_.ranges.contains(shortcut) || is_quantised_next(node.output(0)))
        read_quantised(node, shortcut);
      return;
    }
  }

  /// TensorRT runs a depthwise convolution in INT8 only if all that read its result take INT8.
  void add_excitation(const Node& node, const std::string& features) {
    const auto is_calibrated = [&](const std::string& value) {
      return calibrated(value).has_value();
    };
    if (plan_.quantised->dtype != DType::int8 || !is_made_in_int8(features) ||
        !placed_.ranges.contains(node.output(0)) ||
        !std::ranges::all_of(node.input(), is_calibrated))
      return;
    for (const std::string& input : node.input()) read_quantised(node, input);
    for (const Node* reader : index_.readers(features)) {
      if (is_mean(reader) && plan_.nodes.at(key_of(*reader)).quantised)
        read_quantised(*reader, features);
    }
  }

  void add_attention(const Attention& attention) {
    if (!plan_.nodes.at(key_of(*attention.mix)).quantised) return;
    for (const Node* product : {attention.scores, attention.mix}) {
      for (const std::string& input : product->input()) read_quantised(*product, input);
    }
    placed_.ranges[attention.mix->input(0)] = 1;
  }

  std::string leader_of(const std::string& value) const {
    return leaders_.contains(value) ? leader_of(leaders_.at(value)) : value;
  }

  /// With one scale on all sides, a node that only moves values runs on the quantised ones.
  void share_scale(const Node& node) {
    const Names inputs(node.input().begin(),
                       is_op(&node, {"Concat"}) ? node.input().end() : node.input().begin() + 1);
    std::set<std::string> leaders;
    for (const std::string& output : node.output()) {
      if (!placed_.ranges.contains(output)) return;
      leaders.insert(leader_of(output));
    }
    for (const std::string& input : inputs) {
      if (!calibrated(input)) return;
      if (placed_.ranges.contains(input)) leaders.insert(leader_of(input));
    }
    const auto range_at = [&](const std::string& value) { return placed_.ranges.at(value); };
    const auto [narrowest, leader] = std::ranges::minmax(leaders, {}, range_at);
    // What a slice leaves out may be larger.
    const auto fits = [&](const std::string& input) {
      return calibrated(input) <= kMostWidened * range_at(leader);
    };
    if (range_at(leader) > kMostWidened * range_at(narrowest) ||
        joins_unlike_ranges(&node, index_, plan_.ranges) ||
        (!is_op(&node, {"Concat", "MaxPool"}) && !is_made_in_int8(node.input(0))) ||
        !std::ranges::all_of(inputs, fits))
      return;
    for (const std::string& input : inputs) {
      read_quantised(node, input);
      leaders.insert(leader_of(input));
    }
    for (const std::string& other : leaders) {
      if (other != leader) leaders_.emplace(other, leader);
    }
  }

  /// Elsewhere, as on a model's input, an earlier Q saves no reformat.
  bool is_made_in_int8(const std::string& value) const {
    const std::string* const gated = gated_input(value, index_);
    const Node* const node = index_.producer(gated != nullptr ? *gated : value);
    if (is_op(node, {"Conv", "ConvTranspose"})) return placed_.weights.contains(node);
    return (keeps_levels(node) || is_op(node, {"Relu", "LeakyRelu", "Clip", "Add"})) &&
           is_made_in_int8(node->input(0));
  }

  const GraphIndex& index_;
  const Plan& plan_;
  std::map<std::string, std::string> leaders_;
  QdqPlacement placed_;
};

}  // namespace

QdqPlacement place_qdq(const GraphIndex& index, const Plan& plan) {
  return Placer(index, plan).run();
}

std::set<std::string> quantised_nodes(const Graph& graph, const Plan& plan) {
  const GraphIndex index(graph);
  std::set<std::string> keys;
  for (const auto& [node, values] : place_qdq(index, plan).reads) keys.insert(key_of(*node));
  return keys;
}

}  // namespace trtdyno::precision
