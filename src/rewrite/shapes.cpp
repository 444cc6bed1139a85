#include "rewrite/shapes.hpp"

#include "graph/traversal.hpp"
#include "rewrite/repair/rules.hpp"
#include "rewrite/rewriter.hpp"

namespace trtdyno::rewrite {

std::size_t pin_dimensions(Graph& graph, const Profile& shapes) {
  std::size_t count = 0;
  for (onnx::ValueInfoProto& input : *graph.proto().mutable_graph()->mutable_input()) {
    if (!shapes.contains(input.name()) || !input.type().has_tensor_type()) continue;
    const ShapeRange& range = shapes.at(input.name());
    auto& type = *input.mutable_type()->mutable_tensor_type();
    if (!type.has_shape()) {
      for (std::size_t axis = 0; axis < range.min.size(); ++axis) type.mutable_shape()->add_dim();
    }
    if (type.shape().dim_size() != std::ssize(range.min)) continue;
    for (std::size_t axis = 0; axis < range.min.size(); ++axis) {
      auto& extent = *type.mutable_shape()->mutable_dim(static_cast<int>(axis));
      const bool is_free = !extent.has_dim_value() || extent.dim_value() < 0;
      if (!is_free || range.min[axis] < 0 || range.min[axis] != range.max[axis]) continue;
      extent.set_dim_value(range.min[axis]);
      ++count;
    }
  }
  graph.forget_types();
  return count;
}

std::size_t unname_dimensions(Graph& graph) {
  const auto is_vague = [](const onnx::TensorShapeProto::Dimension& extent) {
    return !extent.dim_param().empty() && !is_telling_name(extent.dim_param());
  };
  std::size_t count = 0;
  for (const auto& input : graph.proto().graph().input())
    count += static_cast<std::size_t>(
        std::ranges::count_if(input.type().tensor_type().shape().dim(), is_vague));
  if (count < 2) return 0;
  graph::for_each_graph(graph.proto(), [&](onnx::GraphProto& scope) {
    for (auto* values :
         {scope.mutable_input(), scope.mutable_value_info(), scope.mutable_output()}) {
      for (auto& value : *values) {
        if (!value.type().tensor_type().has_shape()) continue;
        for (auto& extent :
             *value.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim()) {
          if (is_vague(extent)) extent.Clear();
        }
      }
    }
  });
  return count;
}

std::map<std::string, Shape> shapes_at(Graph graph, const Profile& shapes,
                                       Shape ShapeRange::* bound, Evaluator& evaluator) {
  Profile one;
  for (const auto& [name, range] : shapes) one[name] = {range.*bound, range.*bound, range.*bound};
  pin_dimensions(graph, one);
  std::map<std::string, Shape> found;
  const auto note = [&](const Node& node, Rewriter& next) {
    for (const auto* values : {&node.input(), &node.output()}) {
      for (const std::string& value : *values) {
        if (auto shape = next.shape_of(value)) found[value] = std::move(*shape);
      }
    }
  };
  Rewriter::run(graph, {{"", &take_known_branch}, {"", note}}, {.named = {"*"}}, evaluator);
  return found;
}

}  // namespace trtdyno::rewrite
