#include "core/fail.hpp"
#include "core/names.hpp"
#include "graph/graph_index.hpp"
#include "graph/traversal.hpp"
#include "graph/values.hpp"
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

Graph choose_outputs(Graph graph, const Names& marked, const Names& excluded) {
  Names known;
  for (const graph::Value& value :
       marked.empty() ? std::vector<graph::Value>() : graph::list_values(graph)) {
    if (value.dtype) known.push_back(value.name);
  }
  Names chosen;
  for (const std::string& pattern : marked)
    std::ranges::move(expand("--mark-output", "tensor", pattern, known),
                      std::back_inserter(chosen));
  graph = expose(std::move(graph), chosen);
  const Names outputs = graph::output_names(graph);
  for (const std::string& pattern : excluded) {
    const Names names = expand("--exclude-output", "output", pattern, outputs);
    graph::erase_from(*graph.proto().mutable_graph()->mutable_output(),
                      [&](const auto& output) { return holds(names, output.name()); });
  }
  if (graph.proto().graph().output().empty())
    reject("--exclude-output leaves no output; keep one, or add --mark-output");
  return graph;
}

}  // namespace trtdyno::rewrite
