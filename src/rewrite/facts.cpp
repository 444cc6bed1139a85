#include "rewrite/facts.hpp"

#include <onnx/defs/schema.h>

#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::rewrite {

Shape integers_in(const Tensor& tensor) {
  const Tensor wide = tensor.dtype() == DType::int64 ? tensor : cast(tensor, DType::int64);
  const auto* const first = reinterpret_cast<const std::int64_t*>(wide.bytes().data());
  return {first, first + wide.size()};
}

Tensor tensor_of(const Shape& integers) {
  return {DType::int64, {std::ssize(integers)}, std::as_bytes(std::span(integers))};
}

Facts::Facts(const Graph& graph, Evaluator& evaluator, Shape opsets)
    : graph_(graph), evaluator_(evaluator), opsets_(std::move(opsets)) {
  graph::for_each_graph(graph.proto(), [&](const onnx::GraphProto& scope) {
    for (const auto* values : {&scope.value_info(), &scope.output()}) {
      for (const auto& value : *values) declared_[value.name()] = value.type();
    }
  });
}

const Facts::Value& Facts::at(const std::string& value) const {
  static const Value unknown;
  const auto found = values_.find(value);
  return found == values_.end() ? unknown : found->second;
}

void Facts::set_type(const std::string& value, onnx::TypeProto type) {
  Value& entry = values_[value] = {std::move(type)};
  if (!entry.type.tensor_type().has_shape()) return;
  Shape extents;
  for (const auto& extent : entry.type.tensor_type().shape().dim()) {
    if (extent.has_dim_value() && extent.dim_value() >= 0) {
      extents.push_back(extent.dim_value());
    } else {
      extents.push_back(is_telling_name(extent.dim_param()) ? symbols_.named(extent.dim_param())
                                                            : symbols_.fresh());
    }
  }
  set_extents(value, extents);
}

void Facts::set_extents(const std::string& value, const Shape& extents) {
  Value& entry = values_[value];
  entry.extents = extents;
  onnx::TensorShapeProto& shape = *entry.type.mutable_tensor_type()->mutable_shape();
  shape.clear_dim();
  for (const std::int64_t extent : extents) {
    Symbols::is_symbol(extent) ? shape.add_dim()->set_dim_param(Symbols::name_of(extent))
                               : shape.add_dim()->set_dim_value(extent);
  }
}

void Facts::add_input(const onnx::ValueInfoProto& input, bool with_shape) {
  onnx::TypeProto type = input.type();
  if (!with_shape && type.has_tensor_type()) type.mutable_tensor_type()->clear_shape();
  set_type(input.name(), std::move(type));
  values_[input.name()].from_inputs = true;
}

void Facts::add_constant(const std::string& value, const onnx::TensorProto& tensor) {
  Value& entry = values_[value] = {.constant = &tensor};
  entry.type.mutable_tensor_type()->set_elem_type(tensor.data_type());
  set_extents(value, {tensor.dims().begin(), tensor.dims().end()});
  if (!dtype_from_onnx(tensor.data_type())) entry.constant = nullptr;
}

void Facts::add_node(const Node& node) {
  infer(node);
  compute(node);
  const bool from_inputs =
      std::ranges::any_of(node.input(), std::bind_front(&Facts::depends_on_inputs, this));
  for (const std::string& output : node.output()) {
    if (!output.empty()) values_[output].from_inputs = from_inputs && !is_known(output);
  }
}

int Facts::type_of(const std::string& value) const {
  return at(value).type.tensor_type().elem_type();
}

std::optional<Shape> Facts::shape_of(const std::string& value) const {
  std::optional<Shape> shape = extents_of(value);
  if (shape) std::ranges::replace_if(*shape, &Symbols::is_symbol, -1);
  return shape;
}

std::optional<std::size_t> Facts::bytes_of(const std::string& value) const {
  const std::optional<Shape> shape = shape_of(value);
  const std::optional<DType> dtype = dtype_from_onnx(type_of(value));
  if (!shape || !dtype || holds(*shape, -1)) return std::nullopt;
  double bytes = traits(*dtype).bits / 8.0;
  for (const std::int64_t extent : *shape) bytes *= static_cast<double>(extent);
  return static_cast<std::size_t>(std::ceil(std::min(bytes, 1e18)));
}

bool Facts::is_known(const std::string& value) const {
  const Value& entry = at(value);
  return entry.constant != nullptr || (entry.computed && !entry.has_symbols);
}

std::optional<Tensor> Facts::value_of(const std::string& value) const {
  const Value& entry = at(value);
  if (entry.constant != nullptr) return graph_.read(*entry.constant);
  return entry.has_symbols ? std::nullopt : entry.computed;
}

std::optional<Shape> Facts::integers_of(const std::string& value) const {
  const bool whole =
      holds(std::array<int, 2>{onnx::TensorProto::INT64, onnx::TensorProto::INT32}, type_of(value));
  const std::optional<Tensor> tensor = whole ? value_of(value) : std::nullopt;
  return tensor ? std::optional(integers_in(*tensor)) : std::nullopt;
}

std::optional<Shape> Facts::symbolic_of(const std::string& value) const {
  const Value& entry = at(value);
  return entry.has_symbols && entry.computed ? integers_in(*entry.computed) : integers_of(value);
}

std::optional<std::int64_t> Facts::opset_for(const Node& node) const {
  if (!graph::plain_domain(node.domain()).empty()) return std::nullopt;
  for (const std::int64_t opset : opsets_) {
    const auto* const schema =
        onnx::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(opset));
    if (schema == nullptr) continue;
    try {
      schema->Verify(node);
      return opset;
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the next may fit
    }
  }
  return std::nullopt;
}

}  // namespace trtdyno::rewrite
