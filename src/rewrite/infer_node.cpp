#include <onnx/shape_inference/implementation.h>

#include "core/dtype.hpp"
#include "graph/traversal.hpp"
#include "rewrite/facts.hpp"

namespace trtdyno::rewrite {
namespace {

onnx::TensorProto inline_tensor(const Tensor& tensor) {
  onnx::TensorProto proto;
  proto.set_data_type(traits(tensor.dtype()).onnx);
  proto.mutable_dims()->Assign(tensor.shape().begin(), tensor.shape().end());
  proto.set_raw_data(std::string(as_text(tensor.bytes())));
  return proto;
}

/// What is left of `type` if the value may have `other` instead.
void widen_type(onnx::TypeProto& type, const onnx::TypeProto& other) {
  if (!type.tensor_type().has_shape()) return;
  const auto& theirs = other.tensor_type().shape().dim();
  auto& ours = *type.mutable_tensor_type()->mutable_shape()->mutable_dim();
  if (!other.tensor_type().has_shape() || ours.size() != theirs.size()) {
    type.mutable_tensor_type()->clear_shape();
    return;
  }
  for (int axis = 0; axis < ours.size(); ++axis) {
    if (ours[axis].SerializeAsString() != theirs[axis].SerializeAsString()) ours[axis].Clear();
  }
}

}  // namespace

std::vector<onnx::TypeProto> Facts::ask_onnx(const Node& node, std::int64_t opset) const {
  std::deque<onnx::TypeProto> type_store;
  std::deque<onnx::TensorProto> data_store;
  std::unordered_map<std::string, onnx::TypeProto*> types;
  std::unordered_map<std::string, const onnx::TensorProto*> data;
  onnx::shape_inference::DataValueMap shapes;
  for (const std::string& input : node.input()) {
    if (input.empty()) continue;
    if (at(input).type.value_case() == onnx::TypeProto::VALUE_NOT_SET) return {};
    types[input] = &type_store.emplace_back(at(input).type);
    if (bytes_of(input).value_or(SIZE_MAX) > graph::kLargestInside) continue;
    if (const std::optional<Tensor> known = value_of(input)) {
      data[input] = &data_store.emplace_back(inline_tensor(*known));
      continue;
    }
    for (const std::int64_t extent : symbolic_of(input).value_or(Shape())) {
      auto& one = *shapes[input].add_dim();
      Symbols::is_symbol(extent) ? one.set_dim_param(Symbols::name_of(extent))
                                 : one.set_dim_value(extent);
    }
  }
  Node copy = node;
  const onnx::ShapeInferenceOptions options;
  onnx::shape_inference::InferenceContextImpl context(copy, types, data, {}, options, &shapes);
  try {
    onnx::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(opset))
        ->GetTypeAndShapeInferenceFunction()(context);
  } catch (const std::exception&) {
    return {};
  }
  return std::move(context.allOutputTypes_);
}

/// A loop's values may change their shapes at each step.
std::vector<onnx::TypeProto> Facts::types_from_graphs(const Node& node) const {
  std::vector<onnx::TypeProto> types;
  for (const onnx::AttributeProto& branch : node.attribute()) {
    if (!graph::is_op(&node, {"If"})) break;
    for (std::size_t place = 0; const auto& output : branch.g().output()) {
      const onnx::TypeProto& type = at(output.name()).type;
      place == types.size() ? types.push_back(type) : widen_type(types[place], type);
      ++place;
    }
  }
  return types;
}

/// ONNX does not cancel symbols to find what -1 stands for.
void Facts::infer_reshape(const Node& node) {
  std::optional<Shape> extents = symbolic_of(node.input(1));
  const std::optional<Shape>& before = extents_of(node.input(0));
  if (!extents || !before || std::ranges::count(*extents, -1) > 1) return;
  for (std::size_t axis = 0; axis < extents->size(); ++axis) {
    std::int64_t& extent = (*extents)[axis];
    if (extent < -1) return;
    if (extent != 0 || graph::int_attribute(node, "allowzero", 0) != 0) continue;
    if (axis >= before->size()) return;
    extent = (*before)[axis];
  }
  if (const auto rest = std::ranges::find(*extents, -1); rest != extents->end()) {
    *rest = 1;
    const auto exact = symbols_.quotient(symbols_.product(*before), symbols_.product(*extents));
    *rest = exact ? *exact : symbols_.fresh();
  }
  set_extents(node.output(0), *extents);
}

/// ONNX takes no symbols for the repeats.
void Facts::infer_tile(const Node& node) {
  std::optional<Shape> extents = extents_of(node.input(0));
  const std::optional<Shape> repeats = symbolic_of(node.input(1));
  if (!extents || !repeats || repeats->size() != extents->size() ||
      std::ranges::none_of(*repeats, Symbols::is_symbol))
    return;
  std::ranges::transform(*extents, *repeats, extents->begin(), [&](auto extent, auto times) {
    return symbols_.product({extent, times});
  });
  set_extents(node.output(0), *extents);
}

void Facts::infer(const Node& node) {
  const bool has_graphs = std::ranges::any_of(node.attribute(), &onnx::AttributeProto::has_g);
  const std::optional<std::int64_t> opset = has_graphs ? std::nullopt : opset_for(node);
  std::vector<onnx::TypeProto> types = opset ? ask_onnx(node, *opset) : types_from_graphs(node);
  types.resize(static_cast<std::size_t>(node.output_size()));
  // Before opset 22, ONNX counts a window that starts in the padding, and runtimes do not.
  const bool doubtful = graph::int_attribute(node, "ceil_mode", 0) != 0;
  for (std::size_t place = 0; const std::string& output : node.output()) {
    onnx::TypeProto& type = types[place++];
    if (type.value_case() == onnx::TypeProto::VALUE_NOT_SET && declared_.contains(output))
      type = declared_.at(output);
    for (int axis = 2; doubtful && axis < type.tensor_type().shape().dim_size(); ++axis)
      type.mutable_tensor_type()->mutable_shape()->mutable_dim(axis)->Clear();
    if (!output.empty()) set_type(output, std::move(type));
  }
  if (opset && node.op_type() == "Reshape" && node.input_size() == 2) infer_reshape(node);
  if (opset && node.op_type() == "Tile" && node.input_size() == 2) infer_tile(node);
}

}  // namespace trtdyno::rewrite
