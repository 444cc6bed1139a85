#include "rewrite/old_operators.hpp"

#include <numeric>

#include "core/cast.hpp"
#include "graph/traversal.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::rewrite {
namespace {

/// Up to opset 12, it takes the largest of all the axes from `axis` on.
void flatten_hardmax(const Node& node, Rewriter& next) {
  const std::int64_t axis = int_attribute(node, "axis", 1);
  const std::string rows = next.add("Flatten", {node.input(0)}, {attribute("axis", axis)});
  const std::string marked = next.add("Hardmax", {rows}, {attribute("axis", 1)});
  next.finish("Reshape", {marked, next.add("Shape", {node.input(0)})});
}

/// Up to opset 6, the second operand lines up with the first from `axis` on.
void align_operand(const Node& node, std::int64_t axis, Rewriter& next) {
  const std::optional<Shape> whole = next.shape_of(node.input(0));
  const std::optional<Shape> part = next.shape_of(node.input(1));
  if (!whole || !part)
    throw OpsetError("the ranks at " + quote(graph::label_of(node)) + " are not known");
  if (axis < 0) axis += std::ssize(*whole);
  Shape added(static_cast<std::size_t>(
      std::max<std::int64_t>(0, std::ssize(*whole) - axis - std::ssize(*part))));
  std::iota(added.begin(), added.end(), std::ssize(*part));
  const std::string aligned =
      added.empty() ? node.input(1)
                    : next.add("Unsqueeze", {node.input(1)}, {attribute("axes", added)});
  Node kept = node;
  kept.set_input(1, aligned);
  graph::remove_attribute(kept, "axis");
  next.put(std::move(kept));
}

/// ONNX Runtime, which defined it, rounds up along an axis that shrinks.
bool only_shrinks(const Node& resize, const Graph& graph, const graph::GraphIndex& index) {
  const onnx::TensorProto* const scales = index.literal(resize.input(2));
  if (scales == nullptr) return false;
  const Tensor values = graph.read(*scales);
  return std::ranges::all_of(floats_in(values), [](float scale) { return scale <= 1; });
}

}  // namespace

void spell_out_old_operators(Graph& graph, int opset) {
  const std::int64_t from = graph::opset_of(graph.proto());
  replace_nodes(graph, [&](const Node& node, Rewriter& next) {
    if (is_op(&node, {"Hardmax"}) && from < 13 && opset >= 13) flatten_hardmax(node, next);
    if (from >= 7 || node.input_size() != 2) return;
    if (int_attribute(node, "broadcast", 0) != 0 && find_attribute(node, "axis") != nullptr)
      align_operand(node, int_attribute(node, "axis", 0), next);
    if (is_op(&node, {"PRelu"}) && next.shape_of(node.input(1)).value_or(Shape()).size() == 1)
      align_operand(node, 1, next);
  });
}

void keep_old_resizing(Graph& graph) {
  const graph::GraphIndex index(graph);
  graph::for_each_node(graph.proto(), [&](Node& node, bool) {
    if (!is_op(&node, {"Resize"})) return;
    graph::set_attribute(node, text_attribute("coordinate_transformation_mode", "asymmetric"));
    graph::set_attribute(
        node, text_attribute("nearest_mode", only_shrinks(node, graph, index) ? "ceil" : "floor"));
  });
}

}  // namespace trtdyno::rewrite
