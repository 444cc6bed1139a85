#include "graph/excerpt.hpp"

#include <onnx/defs/parser.h>
#include <onnx/onnx_pb.h>

#include <unordered_set>

#include "core/dtype.hpp"
#include "graph/graph_index.hpp"
#include "graph/slice.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {

NodePlaces working_nodes(const Graph& graph) {
  NodePlaces places;
  for (int place = 0; const Node& node : graph.proto().graph().node()) {
    if (!is_op(&node, {"Constant"}) || find_attribute(node, "value") == nullptr)
      places.push_back(place);
    ++place;
  }
  return places;
}

Names outputs_of(const Graph& graph, int node) {
  const auto& outputs = graph.proto().graph().node(node).output();
  return {outputs.begin(), outputs.end()};
}

NodePlaces ancestors_of(const Graph& graph, const NodePlaces& nodes, const Names& values) {
  std::unordered_set<std::string> needed(values.begin(), values.end());
  NodePlaces found;
  for (const int place : nodes | std::views::reverse) {
    const Node& node = graph.proto().graph().node(place);
    if (std::ranges::none_of(node.output(), [&](const std::string& output) {
          return !output.empty() && needed.contains(output);
        }))
      continue;
    found.push_back(place);
    for (std::string& value : values_read_by(node)) needed.insert(std::move(value));
  }
  std::ranges::reverse(found);
  return found;
}

Graph excerpt(const Graph& graph, const NodePlaces& nodes, Names outputs) {
  const GraphIndex index(graph);
  const onnx::GraphProto& whole = graph.proto().graph();
  Graph chosen = graph;
  chosen.proto().mutable_graph()->clear_node();
  std::unordered_map<std::string, std::size_t> reads;
  for (const int place : nodes) {
    for (const std::string& value :
         values_read_by(*chosen.proto().mutable_graph()->add_node() = whole.node(place)))
      ++reads[value];
  }
  for (const bool chooses = outputs.empty(); const int place : nodes) {
    for (const std::string& value : whole.node(place).output()) {
      const bool leaves = !reads.contains(value) || reads.at(value) < index.readers(value).size() ||
                          index.is_output(value);
      if (chooses && !value.empty() && leaves) outputs.push_back(value);
    }
  }
  onnx::ModelProto part = slice(chosen, index, 0, static_cast<int>(nodes.size()), outputs);
  for (onnx::ValueInfoProto& output : *part.mutable_graph()->mutable_output()) {
    // An operator that ONNX does not know most often gives floats.
    if (!output.has_type())
      output.mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
    if (!output.type().tensor_type().has_shape()) continue;
    for (auto& extent :
         *output.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim())
      extent.clear_dim_param();
  }
  return graph.with_proto(std::move(part));
}

void set_input_shape(Graph& graph, const std::string& input, const Shape& shape) {
  for (onnx::ValueInfoProto& port : *graph.proto().mutable_graph()->mutable_input()) {
    if (port.name() != input) continue;
    auto& extents = *port.mutable_type()->mutable_tensor_type()->mutable_shape();
    extents.clear_dim();
    for (const std::int64_t extent : shape)
      extent < 0 ? void(extents.add_dim()) : extents.add_dim()->set_dim_value(extent);
  }
}

void fix_input(Graph& graph, const std::string& input, Tensor value) {
  onnx::GraphProto& main = *graph.proto().mutable_graph();
  erase_from(*main.mutable_input(), [&](const auto& port) { return port.name() == input; });
  main.add_initializer()->set_name(input);
  graph.write(*main.mutable_initializer()->rbegin(), std::move(value));
}

Graph trivial_graph() {
  onnx::ModelProto model;
  std::ignore = onnx::OnnxParser::Parse(
      model,
      R"(<ir_version: 7, opset_import: ["": 13]> g (float[1,4] x) => (float[1,4] y) { y = Relu(x) })");
  return Graph(std::move(model));
}

}  // namespace trtdyno::graph
