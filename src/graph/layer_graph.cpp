#include "graph/layer_graph.hpp"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <set>

#include "core/dtype.hpp"

namespace trtdyno::graph {
namespace {

constexpr const char* kDomain = "tensorrt";

std::string describe(const TensorInfo& tensor) {
  return fmt::format("{}: {}", printable(tensor.name), format_type(tensor.dtype, tensor.shape));
}

void fill(onnx::ValueInfoProto& value, const TensorInfo& tensor) {
  value.set_name(tensor.name);
  auto& type = *value.mutable_type()->mutable_tensor_type();
  type.set_elem_type(traits(tensor.dtype).onnx);
  auto& shape = *type.mutable_shape();
  for (const std::int64_t extent : tensor.shape) {
    auto& dim = *shape.add_dim();
    if (extent >= 0) dim.set_dim_value(extent);
  }
}

}  // namespace

std::string to_text(const LayerGraph& graph) {
  std::string text;
  for (const auto& input : graph.inputs) text += fmt::format("input  {}\n", describe(input));
  for (const auto& layer : graph.layers) {
    text += fmt::format("layer  {} ({})\n", printable(layer.name), layer.type);
    for (const auto& input : layer.inputs) {
      if (!input.empty()) text += fmt::format("         in   {}\n", printable(input));
    }
    for (const auto& output : layer.outputs)
      text += fmt::format("         out  {}\n", describe(output));
  }
  for (const auto& output : graph.outputs) text += fmt::format("output {}\n", printable(output));
  return text;
}

std::string to_onnx(const LayerGraph& graph) {
  onnx::ModelProto model;
  model.set_ir_version(8);
  model.set_producer_name("trtdyno");
  auto& opset = *model.add_opset_import();
  opset.set_domain(kDomain);
  opset.set_version(1);

  auto& proto = *model.mutable_graph();
  proto.set_name("network");
  const std::set<std::string> outputs(graph.outputs.begin(), graph.outputs.end());
  for (const auto& input : graph.inputs) fill(*proto.add_input(), input);
  for (const auto& layer : graph.layers) {
    auto& node = *proto.add_node();
    node.set_name(layer.name);
    node.set_domain(kDomain);
    node.set_op_type(layer.type);
    for (const auto& input : layer.inputs) node.add_input(input);
    for (const auto& output : layer.outputs) {
      node.add_output(output.name);
      fill(outputs.contains(output.name) ? *proto.add_output() : *proto.add_value_info(), output);
    }
  }
  return model.SerializeAsString();
}

}  // namespace trtdyno::graph
