#include "graph/graph_index.hpp"
#include "graph/traversal.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::rewrite {

Graph remove_unused_constants(Graph graph) {
  const graph::GraphIndex index(graph);
  graph::for_each_graph(graph.proto(), [&](onnx::GraphProto& scope) {
    std::unordered_set<std::string> unused;
    for (const onnx::TensorProto& tensor : scope.initializer()) {
      if (index.readers(tensor.name()).empty() && !index.is_output(tensor.name()))
        unused.insert(tensor.name());
    }
    const auto is_unused = [&](const auto& value) { return unused.contains(value.name()); };
    graph::erase_from(*scope.mutable_initializer(), is_unused);
    graph::erase_from(*scope.mutable_value_info(), is_unused);
  });
  return graph;
}

}  // namespace trtdyno::rewrite
