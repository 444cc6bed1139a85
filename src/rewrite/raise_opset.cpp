#include <onnx/defs/schema.h>
#include <onnx/version_converter/convert.h>

#include "graph/scopes.hpp"
#include "graph/slice.hpp"
#include "graph/traversal.hpp"
#include "graph/validity.hpp"
#include "rewrite/old_operators.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::rewrite {
namespace {

bool changes(const Node& node, int from, int to) {
  const auto schema = [&](int opset) {
    return onnx::OpSchemaRegistry::Schema(node.op_type(), opset, "");
  };
  return graph::plain_domain(node.domain()).empty() && schema(from) != schema(to);
}

/// ONNX's converter takes time with the square of the nodes, so it gets a slice at a time. It keeps
/// the names of outputs, so every value is one.
onnx::GraphProto convert_slice(const Graph& source, graph::GraphIndex& index, int begin, int end,
                               int opset) {
  Names values;
  for (int place = begin; place < end; ++place) {
    std::ranges::remove_copy(source.proto().graph().node(place).output(),
                             std::back_inserter(values), "");
  }
  onnx::ModelProto part = graph::slice(source, index, begin, end, values);
  const auto from = static_cast<int>(graph::opset_of(part));
  bool changed = false;
  graph::for_each_node(part.graph(),
                       [&](const Node& node, bool) { changed |= changes(node, from, opset); });
  if (!changed) return std::move(*part.mutable_graph());

  std::unordered_map<std::string, std::string> names;
  graph::for_each_name(*part.mutable_graph(), [&](const std::string& name) { names[name] = name; });
  try {
    part = onnx::version_conversion::ConvertVersion(part, opset);
  } catch (const std::runtime_error& error) {
    throw OpsetError(printable(error.what()));
  }
  // The converter numbers its new values anew in each subgraph.
  graph::make_names_unique(*part.mutable_graph());
  graph::for_each_name(*part.mutable_graph(), [&](std::string& name) {
    if (!name.empty() && !names.contains(name)) names[name] = index.fresh_name(name);
    name = names[name];
  });
  return std::move(*part.mutable_graph());
}

}  // namespace

Graph raise_opset(Graph graph, int opset) {
  if (graph::opset_of(graph.proto()) >= opset) return graph;
  if (graph::opset_of(graph.proto()) == 0) graph.proto().add_opset_import()->set_version(opset);
  const std::int64_t from = graph::opset_of(graph.proto());
  spell_out_old_operators(graph, opset);
  onnx::ModelProto& model = graph.proto();
  graph.infer_types();
  graph::GraphIndex index(graph);
  onnx::GraphProto raised;
  const int count = model.graph().node_size();
  for (int begin = 0; begin < count; begin += graph::kMostNodesInSlice) {
    onnx::GraphProto part = convert_slice(graph, index, begin,
                                          std::min(count, begin + graph::kMostNodesInSlice), opset);
    for (Node& node : *part.mutable_node()) *raised.add_node() = std::move(node);
    for (onnx::TensorProto& tensor : *part.mutable_initializer()) {
      if (index.type(tensor.name()) == onnx::TensorProto::UNDEFINED)
        *raised.add_initializer() = std::move(tensor);
    }
  }
  std::size_t nodes = 0;
  graph::for_each_node(raised, [&](const Node&, bool) { ++nodes; });
  if (nodes != index.nodes().size()) graph.forget_types();
  model.mutable_graph()->clear_node();
  model.mutable_graph()->MergeFrom(raised);
  for (auto& imported : *model.mutable_opset_import()) {
    if (graph::plain_domain(imported.domain()).empty()) imported.set_version(opset);
  }
  if (from < 11 && opset >= 11) keep_old_resizing(graph);
  model.set_ir_version(std::max(model.ir_version(), graph::lowest_ir_version(graph)));
  return graph;
}

}  // namespace trtdyno::rewrite
