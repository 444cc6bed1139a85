#include "graph/traversal.hpp"

#include <algorithm>
#include <utility>

namespace trtdyno::graph {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

template <class Visit>
void for_each_subgraph(const onnx::NodeProto& node, const Visit& visit) {
  for (const auto& attribute : node.attribute()) {
    if (attribute.has_g()) visit(attribute.g());
    for (const auto& graph : attribute.graphs()) visit(graph);
  }
}

void visit_nodes(const Nodes& nodes, bool nested,
                 const std::function<void(const onnx::NodeProto&, bool)>& visit) {
  for (const auto& node : nodes) {
    visit(node, nested);
    for_each_subgraph(node, [&](const auto& graph) { visit_nodes(graph.node(), true, visit); });
  }
}

}  // namespace

void for_each_node(const onnx::ModelProto& model,
                   const std::function<void(const onnx::NodeProto&, bool)>& visit) {
  visit_nodes(model.graph().node(), false, visit);
  for (const auto& function : model.functions()) visit_nodes(function.node(), true, visit);
}

void for_each_graph(const onnx::ModelProto& model,
                    const std::function<void(const onnx::GraphProto&)>& visit) {
  visit(model.graph());
  for_each_node(model, [&](const auto& node, bool) { for_each_subgraph(node, visit); });
}

void for_each_tensor(const onnx::ModelProto& model,
                     const std::function<void(const onnx::TensorProto&)>& visit) {
  for_each_graph(model, [&](const auto& graph) {
    for (const auto& tensor : graph.initializer()) visit(tensor);
  });
  for_each_node(model, [&](const auto& node, bool) {
    for (const auto& attribute : node.attribute()) {
      if (attribute.has_t()) visit(attribute.t());
    }
  });
}

void for_each_graph(onnx::ModelProto& model, const std::function<void(onnx::GraphProto&)>& visit) {
  for_each_graph(std::as_const(model), [&](const onnx::GraphProto& graph) {
    visit(const_cast<onnx::GraphProto&>(graph));
  });
}

void for_each_node(onnx::ModelProto& model,
                   const std::function<void(onnx::NodeProto&, bool)>& visit) {
  for_each_node(std::as_const(model), [&](const onnx::NodeProto& node, bool nested) {
    visit(const_cast<onnx::NodeProto&>(node), nested);
  });
}

void for_each_tensor(onnx::ModelProto& model,
                     const std::function<void(onnx::TensorProto&)>& visit) {
  for_each_tensor(std::as_const(model), [&](const onnx::TensorProto& tensor) {
    visit(const_cast<onnx::TensorProto&>(tensor));
  });
}

std::vector<onnx::GraphProto*> subgraphs_of(onnx::NodeProto& node) {
  std::vector<onnx::GraphProto*> graphs;
  for_each_subgraph(node, [&](const onnx::GraphProto& graph) {
    graphs.push_back(const_cast<onnx::GraphProto*>(&graph));
  });
  return graphs;
}

void for_each_node(const onnx::GraphProto& graph,
                   const std::function<void(const onnx::NodeProto&, bool)>& visit) {
  visit_nodes(graph.node(), false, visit);
}

void for_each_graph(const onnx::GraphProto& graph,
                    const std::function<void(const onnx::GraphProto&)>& visit) {
  visit(graph);
  for_each_node(graph, [&](const auto& node, bool) { for_each_subgraph(node, visit); });
}

std::int64_t opset_of(const onnx::ModelProto& model, const std::string& domain) {
  for (const auto& opset : model.opset_import()) {
    if (plain_domain(opset.domain()) == plain_domain(domain)) return opset.version();
  }
  return 0;
}

std::vector<std::string> values_read_by(const onnx::NodeProto& node) {
  std::vector<std::string> names(node.input().begin(), node.input().end());
  for_each_subgraph(node, [&](const onnx::GraphProto& graph) {
    for (const auto& inner : graph.node())
      std::ranges::move(values_read_by(inner), std::back_inserter(names));
    for (const auto& output : graph.output()) names.push_back(output.name());
  });
  return names;
}

std::string plain_domain(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

bool has_functions_or_sparse_weights(const onnx::ModelProto& model) {
  bool found = !model.functions().empty();
  for_each_graph(model, [&](const auto& graph) { found |= !graph.sparse_initializer().empty(); });
  return found;
}

}  // namespace trtdyno::graph
