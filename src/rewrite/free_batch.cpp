#include "rewrite/free_batch.hpp"

#include "graph/traversal.hpp"
#include "rewrite/shapes.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {
namespace {

using Shapes = std::map<std::string, Shape>;

std::optional<std::size_t> free_axis_of(const Rewriter& next, const std::string& value) {
  const Shape shape = next.shape_of(value).value_or(Shape());
  const auto found = std::ranges::find(shape, -1);
  return found == shape.end() ? std::nullopt
                              : std::optional(static_cast<std::size_t>(found - shape.begin()));
}

/// The axis of `after` that takes in `axis` of `before`.
std::size_t axis_after(const Shape& before, std::size_t axis, const Shape& after) {
  std::int64_t ahead = 1;
  for (std::size_t at = 0; at < axis; ++at) ahead *= before[at];
  std::int64_t passed = 1;
  for (std::size_t at = 0; at + 1 < after.size(); passed *= after[at++]) {
    const bool ends_here =
        passed * after[at] == ahead && at + 2 == after.size() && before[axis] == 1;
    if (passed == ahead || passed * after[at] > ahead || ends_here) return at;
  }
  return std::max<std::size_t>(after.size(), 1) - 1;
}

void free_reshape(const Node& node, const Shapes& fixed, Rewriter& next) {
  const std::optional<std::size_t> axis = free_axis_of(next, node.input(0));
  const std::optional<Shape> asked = next.integers_of(operand(node, 1));
  if (!axis || !asked || !fixed.contains(node.input(0)) || !fixed.contains(node.output(0))) return;
  Shape shape = fixed.at(node.output(0));
  if (shape.empty() || holds(shape, -1) || holds(fixed.at(node.input(0)), -1)) return;
  shape[axis_after(fixed.at(node.input(0)), *axis, shape)] = -1;
  if (shape != *asked) next.finish("Reshape", {node.input(0), next.integers(shape)});
}

/// A class token, for one, is the same for every sample.
void free_concat(const Node& node, Rewriter& next) {
  const auto batched = std::ranges::find_if(
      node.input(), [&](const std::string& input) { return free_axis_of(next, input) == 0U; });
  if (batched == node.input().end() || int_attribute(node, "axis", 0) == 0) return;
  Node joined = node;
  for (std::string& input : *joined.mutable_input()) {
    const Shape shape = next.shape_of(input).value_or(Shape{-1});
    if (shape.empty() || shape[0] < 0) continue;
    const std::string batch =
        next.add("Gather", {next.add("Shape", {*batched}), next.integers({0})});
    const std::string first =
        shape[0] == 1 ? input : next.add("Gather", {input, next.integers({0})});
    input = next.add("Expand",
                     {first, next.add("Concat", {batch, next.integers(Shape(shape.size() - 1, 1))},
                                      {attribute("axis", 0)})});
  }
  if (!std::ranges::equal(joined.input(), node.input())) next.put(std::move(joined));
}

/// For an operand that has the whole shape of the result.
void free_first_size(const Node& node, int place, Rewriter& next) {
  const Shape sizes = next.integers_of(operand(node, place)).value_or(Shape());
  if (sizes.size() < 2 || sizes.size() != next.shape_of(node.input(0)).value_or(Shape()).size() ||
      free_axis_of(next, node.input(0)) != 0U)
    return;
  const std::string batch =
      next.add("Gather", {next.add("Shape", {node.input(0)}), next.integers({0})});
  Node freed = node;
  freed.set_input(place,
                  next.add("Concat", {batch, next.integers({sizes.begin() + 1, sizes.end()})},
                           {attribute("axis", 0)}));
  next.put(std::move(freed));
}

}  // namespace

Graph free_batch(Graph graph, std::int64_t batch, Evaluator& evaluator) {
  const Shapes fixed = shapes_at(graph, {}, &ShapeRange::opt, evaluator);
  graph::for_each_graph(graph.proto(), [](onnx::GraphProto& scope) { scope.clear_value_info(); });
  onnx::GraphProto& main = *graph.proto().mutable_graph();
  std::unordered_set<std::string> constants;
  for (const auto& tensor : main.initializer()) constants.insert(tensor.name());
  for (auto* ports : {main.mutable_input(), main.mutable_output()}) {
    for (onnx::ValueInfoProto& port : *ports) {
      const auto& extents = port.type().tensor_type().shape().dim();
      if (!extents.empty() && extents[0].dim_value() == batch && !constants.contains(port.name()))
        port.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim(0)->set_dim_param(
            "batch");
    }
  }
  graph.forget_types();
  const auto rule = [&](const Node& node, Rewriter& next) {
    if (next.is_new() || node.input().empty()) return;
    if (is_op(&node, {"Reshape"})) free_reshape(node, fixed, next);
    if (is_op(&node, {"Concat"})) free_concat(node, next);
    if (is_op(&node, {"Resize", "Expand"}))
      free_first_size(node, node.op_type() == "Resize" ? 3 : 1, next);
  };
  Rewriter::run(graph, {{"free-batch", rule}}, {}, evaluator);
  return graph;
}

}  // namespace trtdyno::rewrite
