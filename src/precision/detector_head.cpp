#include <numeric>
#include <ranges>

#include "precision/steps.hpp"
#include "rewrite/attributes.hpp"
#include "rewrite/facts.hpp"

namespace trtdyno::precision {
namespace {

/// Of the multiply-adds.
constexpr double kLargestHead = 0.1;

/// The quantised ones that feed no other layer, and are not pinned.
std::vector<const Node*> last_convolutions(const Graph& graph, const GraphIndex& index,
                                           const Pins& pins, const Plan& plan) {
  std::unordered_set<std::string> feeds_layer;
  std::vector<const Node*> last;
  for (const Node& node : graph.proto().graph().node() | std::views::reverse) {
    const bool feeds = std::ranges::any_of(
        node.output(), [&](const std::string& value) { return feeds_layer.contains(value); });
    const bool is_layer =
        weights_of(node, index) != nullptr && plan.nodes.at(key_of(node)).quantised;
    if (is_layer && !feeds && is_op(&node, {"Conv"}) && !pins.contains(&node))
      last.push_back(&node);
    if (is_layer || feeds) feeds_layer.insert(node.input().begin(), node.input().end());
  }
  return last;
}

double multiply_adds_of(const std::vector<const Node*>& nodes, const Plan& plan) {
  return std::accumulate(nodes.begin(), nodes.end(), 0.0, [&](double sum, const Node* node) {
    const auto found = plan.multiply_adds.find(key_of(*node));
    return sum + (found != plan.multiply_adds.end() ? found->second : 0);
  });
}

/// A Split's results that have so many channels.
Names parts_of(const Node& split, std::int64_t channels, const Graph& graph,
               const GraphIndex& index) {
  const onnx::TensorProto* const given = index.literal(rewrite::operand(split, 1));
  if (given == nullptr || int_attribute(split, "axis", 0) != 1) return {};
  const Shape sizes = rewrite::integers_in(graph.read(*given));
  Names parts;
  for (int at = 0; at < std::min<std::int64_t>(split.output_size(), std::ssize(sizes)); ++at) {
    if (sizes[static_cast<std::size_t>(at)] == channels) parts.push_back(split.output(at));
  }
  return parts;
}

/// Whether a layer's channels are only moved on their way to a Sigmoid. Ultralytics joins them with
/// the boxes', and splits them off again.
bool become_scores(const std::string& value, std::int64_t channels, const Graph& graph,
                   const GraphIndex& index) {
  bool found = false;
  for (const Node* reader : index.readers(value)) {
    if (is_op(reader, {"Shape"})) continue;
    Names next;
    if (only_rearranges(reader) || is_op(reader, {"Concat"})) next = {reader->output(0)};
    if (is_op(reader, {"Split"})) next = parts_of(*reader, channels, graph, index);
    found = is_op(reader, {"Sigmoid"}) ||
            (next.size() == 1 && become_scores(next.front(), channels, graph, index));
    if (!found) break;
  }
  return found && !index.is_output(value);
}

}  // namespace

void keep_detector_head(const Graph& graph, const GraphIndex& index, const Pins& pins, Plan& plan) {
  std::vector<const Node*> head = last_convolutions(graph, index, pins, plan);
  if (head.size() < 2 ||
      multiply_adds_of(head, plan) >= kLargestHead * multiply_adds_of(index.nodes(), plan))
    return;
  // Scores bear 8 bits far better than boxes, and without a Q the convolution before them would
  // write FP32.
  const auto gives_scores = [&](const Node* layer) {
    return index.readers(layer->input(0)).size() == 1 &&
           become_scores(layer->output(0), weights_of(*layer, index)->dims(0), graph, index);
  };
  // If all seem to, as in YOLOv5, the boxes are among them.
  if (!std::ranges::all_of(head, gives_scores)) std::erase_if(head, gives_scores);
  for (const Node* layer : head)
    plan.nodes.at(key_of(*layer)) = {.why_unquantised =
                                         "it predicts boxes or scores, in a detector's head"};
}

}  // namespace trtdyno::precision
