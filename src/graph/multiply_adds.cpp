#include "graph/multiply_adds.hpp"

namespace trtdyno::graph {

std::optional<Shape> declared_shape(const std::string& value, const GraphIndex& index) {
  if (const onnx::TensorProto* const constant = index.constant(value))
    return Shape(constant->dims().begin(), constant->dims().end());
  const onnx::TypeProto* const type = index.declared_type(value);
  if (type == nullptr || !type->tensor_type().has_shape()) return std::nullopt;
  Shape shape;
  for (const auto& extent : type->tensor_type().shape().dim()) {
    if (!extent.has_dim_value() && !shape.empty()) return std::nullopt;
    shape.push_back(extent.has_dim_value() ? extent.dim_value() : 1);
  }
  return shape;
}

std::optional<double> multiply_adds(const Node& node, const ShapeOf& shape_of) {
  if (!is_op(&node, {"Conv", "ConvTranspose", "Gemm", "MatMul", "Attention"}) ||
      node.input_size() < 2)
    return 0;
  const auto count = [](const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), 1.0, [](double all, std::int64_t one) {
      return all * static_cast<double>(one);
    });
  };
  const std::optional<Shape> first = shape_of(node.input(0));
  const std::optional<Shape> second = shape_of(node.input(1));
  const std::optional<Shape> output = shape_of(node.output(0));
  if (!first || !second || !output || first->empty() || second->empty()) return std::nullopt;
  if (is_op(&node, {"Attention"}))
    return second->size() < 2
               ? 0
               : (count(*first) + count(*output)) * static_cast<double>(*(second->end() - 2));
  if (is_op(&node, {"Conv", "ConvTranspose"}))
    return count(is_op(&node, {"Conv"}) ? *output : *first) *
           count({second->begin() + 1, second->end()});
  return count(*output) * static_cast<double>(int_attribute(node, "transA", 0) != 0
                                                  ? first->front()
                                                  : first->back());
}

}  // namespace trtdyno::graph
