#include "rewrite/prune.hpp"

#include <unordered_set>

#include "graph/graph_index.hpp"
#include "graph/scopes.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::rewrite {
namespace {

using graph::Node;
using NameSet = std::unordered_set<std::string>;

std::size_t remove_dead_nodes(onnx::GraphProto& scope, const Aim& aim, NameSet& read) {
  std::size_t count = 0;
  for (const auto& output : scope.output()) read.insert(output.name());
  for (Node& node : *scope.mutable_node() | std::views::reverse) {
    if (std::ranges::none_of(node.output(), [&](const std::string& output) {
          return !output.empty() && (read.contains(output) || aim.names(output));
        })) {
      node.Clear();
      ++count;
    }
    for (onnx::GraphProto* inner : graph::subgraphs_of(node))
      count += remove_dead_nodes(*inner, aim, read);
    read.insert(node.input().begin(), node.input().end());
  }
  NameSet constants;
  for (const auto& tensor : scope.initializer()) constants.insert(tensor.name());
  const auto is_unread = [&](const auto& value) { return !read.contains(value.name()); };
  graph::erase_from(*scope.mutable_node(), [](const Node& node) { return node.op_type().empty(); });
  graph::erase_from(*scope.mutable_initializer(), is_unread);
  graph::erase_from(*scope.mutable_value_info(), is_unread);
  graph::erase_from(*scope.mutable_input(),
                    [&](const auto& input) { return constants.contains(input.name()); });
  return count;
}

std::size_t name_outputs_directly(onnx::GraphProto& main, const Aim& aim) {
  NameSet outputs;
  NameSet made;
  for (const auto& output : main.output()) outputs.insert(output.name());
  std::unordered_map<std::string, std::string> renamed;
  for (Node& node : *main.mutable_node()) {
    if (graph::is_op(&node, {"Identity"}) && node.input_size() == 1 &&
        outputs.contains(node.output(0)) && made.contains(node.input(0)) &&
        !outputs.contains(node.input(0)) && !aim.names(node.input(0)) && !aim.names(node.name()) &&
        renamed.try_emplace(node.input(0), node.output(0)).second)
      node.Clear();
    if (!graph::is_op(&node, {"Constant"})) made.insert(node.output().begin(), node.output().end());
  }
  graph::erase_from(*main.mutable_node(), [](const Node& node) { return node.op_type().empty(); });
  graph::erase_from(*main.mutable_value_info(),
                    [&](const auto& value) { return renamed.contains(value.name()); });
  graph::for_each_name(main, [&](std::string& name) {
    if (renamed.contains(name)) name = renamed.at(name);
  });
  return renamed.size();
}

}  // namespace

std::size_t prune(graph::Graph& graph, const Aim& aim) {
  onnx::ModelProto& model = graph.proto();
  NameSet read;
  const std::size_t dead = remove_dead_nodes(*model.mutable_graph(), aim, read);
  NameSet domains{""};
  graph::for_each_node(model, [&](const Node& node, bool) { domains.insert(node.domain()); });
  graph::erase_from(*model.mutable_opset_import(), [&](const auto& imported) {
    return !domains.contains(graph::plain_domain(imported.domain()));
  });
  graph.forget_types();
  return dead + name_outputs_directly(*model.mutable_graph(), aim);
}

}  // namespace trtdyno::rewrite
