#include "graph/segments.hpp"

#include <set>

#include "core/dtype.hpp"
#include "graph/slice.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {
namespace {

constexpr std::size_t kMostWeightsInSegment = std::size_t{128} << 20U;
/// A segment's exposed values are all in memory at once, and a fixed batch may make them large.
constexpr std::size_t kMostExposedElements = std::size_t{64} << 20U;

/// The place of the last node that reads each value.
using LastReads = std::unordered_map<std::string, int>;

LastReads last_reads_in(const onnx::GraphProto& graph) {
  LastReads last;
  for (int place = 0; place < graph.node_size(); ++place) {
    for (const std::string& value : values_read_by(graph.node(place))) last[value] = place;
  }
  last.erase("");
  return last;
}

/// Where each segment ends. Only tensors of a known type can pass from one to the next.
std::vector<int> find_ends(const Graph& graph, const GraphIndex& index, const LastReads& last,
                           const std::unordered_set<std::string>& exposed) {
  const onnx::GraphProto& main = graph.proto().graph();
  std::vector<int> ends;
  std::size_t weights = 0;
  std::size_t elements = 0;
  int untyped_until = -1;
  for (int place = 0, begin = 0; place < main.node_size(); ++place) {
    const bool full = place - begin >= kMostNodesInSlice || weights >= kMostWeightsInSegment ||
                      elements >= kMostExposedElements;
    if (full && place > untyped_until) {
      ends.push_back(begin = place);
      weights = elements = 0;
    }
    for (const std::string& value : main.node(place).input()) {
      const onnx::TensorProto* const constant = index.constant(value);
      const Graph::Weight* const weight =
          constant != nullptr ? graph.weight_of(*constant) : nullptr;
      weights += weight != nullptr ? weight->size : 0;
    }
    for (const std::string& value : main.node(place).output()) {
      if (exposed.contains(value)) elements += index.count(value).value_or(0);
      if (last.contains(value) && !dtype_from_onnx(index.type(value)))
        untyped_until = std::max(untyped_until, last.at(value));
    }
  }
  ends.push_back(main.node_size());
  return ends;
}

/// A shape that was inferred, or that an exporter wrote, may be wrong for these samples.
void drop_shapes(onnx::GraphProto& part, const GraphIndex& index) {
  for (auto* ports : {part.mutable_input(), part.mutable_output()}) {
    for (onnx::ValueInfoProto& port : *ports) {
      if (index.producer(port.name()) != nullptr && port.type().has_tensor_type())
        port.mutable_type()->mutable_tensor_type()->clear_shape();
    }
  }
}

}  // namespace

std::vector<Segment> split_into_segments(const Graph& graph, const Names& exposed) {
  const onnx::GraphProto& main = graph.proto().graph();
  const GraphIndex index(graph);
  LastReads last = last_reads_in(main);
  const std::unordered_set<std::string> wanted(exposed.begin(), exposed.end());
  const std::vector<int> ends = find_ends(graph, index, last, wanted);
  for (const auto& output : main.output()) last[output.name()] = main.node_size();
  const auto is_read_from = [&](const std::string& value, int place) {
    return last.contains(value) && last.at(value) >= place;
  };

  std::vector<Segment> segments;
  for (int begin = 0; const int end : ends) {
    std::set<std::string> outputs;
    for (int place = begin; place < end; ++place) {
      for (const std::string& value : main.node(place).output()) {
        if (wanted.contains(value) || is_read_from(value, end)) outputs.insert(value);
      }
    }
    for (const auto& output : main.output()) {
      if (end == ends.back() && index.producer(output.name()) == nullptr)
        outputs.insert(output.name());
    }
    onnx::ModelProto part =
        slice(graph, index, std::exchange(begin, end), end, {outputs.begin(), outputs.end()});
    if (outputs.empty()) continue;
    drop_shapes(*part.mutable_graph(), index);
    for (const auto& input : part.graph().input()) outputs.insert(input.name());
    std::erase_if(outputs, [&](const std::string& value) { return is_read_from(value, end); });
    segments.push_back({graph.with_proto(std::move(part)), {outputs.begin(), outputs.end()}});
  }
  return segments;
}

}  // namespace trtdyno::graph
