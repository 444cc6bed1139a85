#include "core/fail.hpp"
#include "graph/graph_index.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::rewrite {

Graph expose(Graph graph, const Names& values) {
  Graph typed = graph;
  typed.infer_types();
  const graph::GraphIndex index(typed);
  onnx::GraphProto& main = *graph.proto().mutable_graph();
  std::unordered_set<std::string> outputs;
  for (const auto& output : main.output()) outputs.insert(output.name());
  for (const std::string& name : values) {
    if (!outputs.insert(name).second) continue;
    if (index.type(name) == onnx::TensorProto::UNDEFINED)
      reject("the model has no tensor {} whose type is known", quote(name));
    onnx::ValueInfoProto& output = *main.add_output();
    output.set_name(name);
    output.mutable_type()->mutable_tensor_type()->set_elem_type(index.type(name));
  }
  return graph;
}

}  // namespace trtdyno::rewrite
