#include "explain/node_work.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "graph/graph_index.hpp"
#include "graph/multiply_adds.hpp"
#include "graph/traversal.hpp"
#include "prepare/runners.hpp"
#include "rewrite/shapes.hpp"

namespace trtdyno::explaining {
namespace {

std::vector<std::int64_t> channels_of(const graph::Node& node, const ModelWork& work,
                                      const graph::ShapeOf& shape_of) {
  if (!graph::is_op(&node, {"Conv", "MatMul", "Gemm"}) || node.input_size() < 2 ||
      graph::int_attribute(node, "group", 1) != 1 || !work.values.at(node.input(1)).is_constant)
    return {};
  const Shape weights = shape_of(node.input(1)).value_or(Shape());
  if (weights.size() < 2) return {};
  const bool outputs_lead =
      node.op_type() == "Conv" || graph::int_attribute(node, "transB", 0) != 0;
  return outputs_lead ? Shape{weights[1], weights[0]} : Shape(weights.end() - 2, weights.end());
}

void add_node(const graph::Node& node, const graph::ShapeOf& shape_of, ModelWork& work) {
  const std::size_t place = work.nodes.size();
  NodeWork own{graph::label_of(node),
               node.op_type(),
               graph::values_read_by(node),
               {node.output().begin(), node.output().end()}};
  std::erase(own.inputs, "");
  std::erase(own.outputs, "");
  for (const std::string& input : own.inputs)
    work.values.try_emplace(input, ValueSize{.is_constant = true})
        .first->second.readers.push_back(place);
  own.is_constant = graph::is_op(&node, {"Shape", "Size"}) ||
                    std::ranges::all_of(own.inputs, [&](const std::string& input) {
                      return work.values.at(input).is_constant;
                    });
  for (const std::string& output : own.outputs)
    work.values[output] = {.producer = place, .is_constant = own.is_constant};
  own.multiply_adds = own.is_constant ? 0 : graph::multiply_adds(node, shape_of);
  own.channels = channels_of(node, work, shape_of);
  work.nodes.push_back(std::move(own));
}

}  // namespace

ModelWork work_of(const graph::Graph& graph, const std::vector<TensorInfo>& inputs) {
  ModelWork work;
  Profile given;
  for (const auto& [name, dtype, shape] : inputs) {
    given[name] = {shape, shape, shape};
    work.values[name].is_port = true;
  }
  rewrite::Evaluator evaluator = prepare::cpu_evaluator();
  const auto shapes = rewrite::shapes_at(graph, given, &ShapeRange::opt, evaluator);
  const graph::ShapeOf shape_of = [&](const std::string& value) -> std::optional<Shape> {
    const auto found = shapes.find(value);
    return found == shapes.end() || holds(found->second, -1) ? std::nullopt
                                                             : std::optional(found->second);
  };
  for (const graph::Node& node : graph.proto().graph().node()) add_node(node, shape_of, work);
  for (const auto& output : graph.proto().graph().output())
    work.values[output.name()].is_port = true;
  for (auto& [name, value] : work.values) {
    if (const auto shape = shape_of(name))
      value.elements = static_cast<double>(element_count(*shape));
  }
  return work;
}

}  // namespace trtdyno::explaining
