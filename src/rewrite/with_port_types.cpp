#include <map>

#include "graph/scopes.hpp"
#include "rewrite/attributes.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::rewrite {
namespace {

int type_of(const onnx::ValueInfoProto& port) { return port.type().tensor_type().elem_type(); }

/// The source's types, for the ports that are FP32 now and were not.
std::map<std::string, int> lost_types(const onnx::GraphProto& main,
                                      const onnx::GraphProto& source) {
  std::map<std::string, int> before;
  std::map<std::string, int> lost;
  for (const auto* ports : {&source.input(), &source.output()}) {
    for (const auto& port : *ports) before[port.name()] = type_of(port);
  }
  for (const auto* ports : {&main.input(), &main.output()}) {
    for (const auto& port : *ports) {
      const int old = before[port.name()];
      if (type_of(port) == onnx::TensorProto::FLOAT &&
          (graph::is_half(old) || old == onnx::TensorProto::DOUBLE))
        lost[port.name()] = old;
    }
  }
  return lost;
}

void add_port_cast(onnx::GraphProto& main, const std::string& from, const std::string& to,
                   int type) {
  Node& cast = *main.add_node() = graph::make_node("Cast", {from}, to);
  cast.clear_name();
  graph::set_int_attribute(cast, "to", type);
}

}  // namespace

Graph with_port_types(Graph graph, const Graph& source) {
  onnx::GraphProto& main = *graph.proto().mutable_graph();
  std::map<std::string, int> lost = lost_types(main, source.proto().graph());
  if (lost.empty()) return graph;
  graph::GraphIndex index(graph);
  std::erase_if(lost, [&](const auto& entry) { return index.constant(entry.first) != nullptr; });
  std::unordered_map<std::string, std::string> inner;
  for (const auto& [name, type] : lost) inner[name] = index.fresh_name(name + "_fp32");
  const auto inputs = main.input();
  const auto outputs = main.output();
  graph::for_each_name(main, [&](std::string& name) {
    if (inner.contains(name)) name = inner.at(name);
  });
  *main.mutable_input() = inputs;
  *main.mutable_output() = outputs;
  for (auto* ports : {main.mutable_input(), main.mutable_output()}) {
    for (auto& port : *ports) {
      const std::string& name = port.name();
      if (!lost.contains(name)) continue;
      if (ports == main.mutable_input() || index.producer(name) != nullptr)
        (*main.add_value_info() = port).set_name(inner.at(name));
      port.mutable_type()->mutable_tensor_type()->set_elem_type(lost.at(name));
      if (index.producer(name) != nullptr) add_port_cast(main, inner.at(name), name, lost.at(name));
      if (ports != main.mutable_input()) continue;
      add_port_cast(main, name, inner.at(name), onnx::TensorProto::FLOAT);
      auto& nodes = *main.mutable_node();
      std::rotate(nodes.pointer_begin(), nodes.pointer_end() - 1, nodes.pointer_end());
    }
  }
  return graph;
}

}  // namespace trtdyno::rewrite
