#include "graph/shape_table.hpp"

#include <onnx/shape_inference/implementation.h>

#include <utility>

#include "core/dtype.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {
namespace {

std::string name_of_other_type(const onnx::TypeProto& type) {
  if (type.has_sequence_type()) return "sequence";
  if (type.has_map_type()) return "map";
  if (type.has_optional_type()) return "optional";
  if (type.has_sparse_tensor_type()) return "sparse tensor";
  const int code = type.tensor_type().elem_type();
  if (code == 0 || !onnx::TensorProto_DataType_IsValid(code)) return "untyped";
  return lowercase(onnx::TensorProto_DataType_Name(static_cast<onnx::TensorProto_DataType>(code)));
}

/// Exporters write these for dimensions that have nothing in common.
bool is_placeholder(const std::string& name) {
  return name == "?" || name == "None" || name == "-1";
}

}  // namespace

Port port_of(const onnx::ValueInfoProto& value) {
  Port port{.name = value.name()};
  const auto& type = value.type().tensor_type();
  if (const auto dtype = dtype_from_onnx(type.elem_type())) {
    port.dtype = *dtype;
  } else {
    port.unsupported_type = name_of_other_type(value.type());
  }
  port.rank_known = type.has_shape();
  for (const auto& dim : type.shape().dim()) {
    port.shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0 ? dim.dim_value() : -1);
    port.dim_names.emplace_back(is_placeholder(dim.dim_param()) ? "" : dim.dim_param());
  }
  return port;
}

ShapeTable::ShapeTable(const onnx::ModelProto& model) : uninferred_(&model) { collect(model); }

void ShapeTable::collect(const onnx::ModelProto& model) {
  for_each_graph(model, [&](const onnx::GraphProto& graph) {
    for (const auto* values : {&graph.input(), &graph.value_info()}) {
      for (const auto& value : *values) {
        if (Port port = port_of(value); port.rank_known) shapes_[port.name] = std::move(port.shape);
      }
    }
    for (const auto& tensor : graph.initializer()) {
      shapes_[tensor.name()].assign(tensor.dims().begin(), tensor.dims().end());
    }
  });
}

Shape ShapeTable::shape_of(const std::string& value) {
  if (!shapes_.contains(value) && uninferred_ != nullptr) {
    onnx::ModelProto copy = *std::exchange(uninferred_, nullptr);
    try {
      onnx::shape_inference::InferShapes(copy);
    } catch (const std::runtime_error&) {
      return {};
    }
    collect(copy);
  }
  return shapes_[value];
}

}  // namespace trtdyno::graph
