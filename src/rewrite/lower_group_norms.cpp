
#include "graph/traversal.hpp"
#include "rewrite/passes.hpp"
#include "rewrite/rewriter.hpp"

namespace trtdyno::rewrite {

Graph lower_old_group_norms(Graph graph) {
  constexpr int kScalesEachChannel = 21;
  if (graph::opset_of(graph.proto()) >= kScalesEachChannel) return graph;
  replace_nodes(graph, [](const Node& node, Rewriter& next) {
    if (!is_op(&node, {"GroupNormalization"}) || node.input_size() != 3) return;
    const Shape by_group{0, int_attribute(node, "num_groups", 1), -1};
    Attributes epsilon;
    if (const auto* const given = find_attribute(node, "epsilon")) epsilon.push_back(*given);
    const std::string groups = next.add("Reshape", {node.input(0), next.integers(by_group)});
    const std::string normal =
        next.add("InstanceNormalization", {groups, node.input(1), node.input(2)}, epsilon);
    next.finish("Reshape", {normal, next.add("Shape", {node.input(0)})});
  });
  return graph;
}

}  // namespace trtdyno::rewrite
