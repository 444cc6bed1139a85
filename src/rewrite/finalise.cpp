
#include "core/fail.hpp"
#include "graph/traversal.hpp"
#include "graph/validity.hpp"
#include "rewrite/attributes.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::rewrite {
namespace {

/// Before opset 22, ONNX infers a window that starts in the padding, which no runtime computes.
bool may_infer_wrongly(const Graph& graph) {
  bool found = false;
  graph::for_each_node(graph.proto(), [&](const Node& node, bool) {
    found |= int_attribute(node, "ceil_mode", 0) != 0;
  });
  return found;
}

void forget_inner_shapes(Graph& graph) {
  graph::for_each_graph(graph.proto(), [&](onnx::GraphProto& scope) {
    for (auto* values : {scope.mutable_value_info(), scope.mutable_output()}) {
      if (values == graph.proto().mutable_graph()->mutable_output()) continue;
      for (auto& value : *values) {
        if (value.type().has_tensor_type())
          value.mutable_type()->mutable_tensor_type()->clear_shape();
      }
    }
  });
}

/// Inference has filled in what the source left open.
void restore_output_shapes(Graph& graph, const Graph& source) {
  for (auto& output : *graph.proto().mutable_graph()->mutable_output()) {
    for (const auto& old : source.proto().graph().output()) {
      if (old.name() == output.name() && old.type().tensor_type().has_shape())
        *output.mutable_type()->mutable_tensor_type()->mutable_shape() =
            old.type().tensor_type().shape();
    }
  }
}

void free_output_extents(Graph& graph) {
  for (auto& output : *graph.proto().mutable_graph()->mutable_output()) {
    if (!output.type().tensor_type().has_shape()) continue;
    for (auto& extent :
         *output.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim())
      extent.clear_dim_value();
  }
}

}  // namespace

Graph finalise(Graph graph, const Graph& source) {
  graph.proto().set_ir_version(graph::lowest_ir_version(graph));
  restore_output_shapes(graph, source);
  if (may_infer_wrongly(graph)) forget_inner_shapes(graph);
  const std::string fault = graph::find_invalidity(graph);
  if (fault.empty()) return graph;
  Graph looser = graph;
  for (const auto loosen : {forget_inner_shapes, free_output_extents}) {
    loosen(looser);
    if (graph::find_invalidity(looser).empty()) return looser;
  }
  // Runtimes take much that the checker does not, such as a plugin in ONNX's own domain.
  if (!graph::find_invalidity(source).empty()) return graph;
  reject(
      "the rewritten model is not valid ONNX ({}); keep that node as it is with "
      "--layer-precision, or export the model with a later opset",
      fault);
}

}  // namespace trtdyno::rewrite
