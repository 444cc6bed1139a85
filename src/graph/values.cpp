#include "graph/values.hpp"

#include "core/dtype.hpp"
#include "graph/graph_index.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {

std::vector<Value> list_values(Graph graph) {
  graph.infer_types();
  const GraphIndex index(graph);
  std::unordered_set<std::string> inputs;
  for (const auto& input : graph.proto().graph().input()) {
    if (index.constant(input.name()) == nullptr) inputs.insert(input.name());
  }
  std::unordered_map<std::string, std::size_t> places;
  std::vector<Value> values;
  for (const auto& node : graph.proto().graph().node()) {
    std::vector<std::size_t> parents;
    bool varies = false;
    for (const std::string& name : values_read_by(node)) {
      if (places.contains(name)) parents.push_back(places[name]);
      varies |= places.contains(name) || inputs.contains(name);
    }
    for (const std::string& name : node.output()) {
      if (!varies || name.empty()) continue;
      places[name] = values.size();
      values.push_back(
          {name, node.name(), node.op_type(), dtype_from_onnx(index.type(name)), parents});
    }
  }
  return values;
}

Names output_names(const Graph& graph) {
  Names names;
  for (const auto& output : graph.proto().graph().output()) names.push_back(output.name());
  return names;
}

Names float_values(const Graph& graph) {
  Names names;
  for (const auto& input : graph.proto().graph().input()) {
    if (input.type().tensor_type().elem_type() == onnx::TensorProto::FLOAT)
      names.push_back(input.name());
  }
  for (const Value& value : list_values(graph)) {
    if (value.dtype == DType::float32) names.push_back(value.name);
  }
  return names;
}

}  // namespace trtdyno::graph
