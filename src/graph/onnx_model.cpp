#include "graph/onnx_model.hpp"

#include <onnx/defs/schema.h>

#include <set>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "graph/input_use.hpp"
#include "graph/parse.hpp"
#include "graph/shape_table.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {
namespace {

Signature signature_of(const onnx::ModelProto& proto) {
  // IR version 3 lists every weight among the inputs.
  std::set<std::string> weights;
  for (const auto& tensor : proto.graph().initializer()) weights.insert(tensor.name());
  Signature signature;
  for (const auto& input : proto.graph().input()) {
    if (!weights.contains(input.name())) signature.inputs.push_back(port_of(input));
  }
  for (const auto& output : proto.graph().output()) signature.outputs.push_back(port_of(output));
  trace_input_use(proto, signature.inputs);
  return signature;
}

void count_operators(const onnx::ModelProto& proto, OnnxModel& model) {
  std::set<OperatorId> functions;
  for (const auto& function : proto.functions()) {
    functions.insert({plain_domain(function.domain()), function.name()});
  }
  for_each_node(proto, [&](const onnx::NodeProto& node, bool nested) {
    if (!node.name().empty()) model.node_names.push_back(node.name());
    const OperatorId id{plain_domain(node.domain()), node.op_type()};
    if (functions.contains(id)) return;
    ++model.operators.try_emplace(id, OperatorUse{0, node.name(), nested}).first->second.count;
  });
}

void count_weights(const onnx::ModelProto& proto, OnnxModel& model) {
  for_each_tensor(proto, [&](const onnx::TensorProto& tensor) {
    const auto dtype = dtype_from_onnx(tensor.data_type());
    if (!dtype) return;
    const Shape shape(tensor.dims().begin(), tensor.dims().end());
    WeightTotal& total = model.weights[*dtype];
    ++total.tensors;
    total.elements += element_count(shape);
    total.bytes += byte_size(*dtype, shape);
  });
}

void collect_types(const onnx::ModelProto& proto, OnnxModel& model) {
  for (const auto& [dtype, total] : model.weights) model.types.insert(dtype);
  for (const auto* ports : {&model.signature.inputs, &model.signature.outputs}) {
    for (const Port& port : *ports) model.types.insert(port.dtype);
  }
  for_each_node(proto, [&](const onnx::NodeProto& node, bool) {
    for (const auto& attribute : node.attribute()) {
      if (attribute.name() != "to" && attribute.name() != "output_dtype") continue;
      if (const auto dtype = dtype_from_onnx(static_cast<int>(attribute.i())))
        model.types.insert(*dtype);
    }
  });
}

}  // namespace

OnnxModel read_onnx(Bytes bytes, const fs::path& folder, const std::string& label) {
  Parsed parsed = parse(bytes, folder, label);
  if (parsed.graph.proto().graph().output().empty())
    reject("{} has no outputs; export it again", label);
  OnnxModel model = describe(std::move(parsed.graph));
  model.bytes = std::move(bytes);
  model.folder = folder;
  model.weight_files = std::move(parsed.weight_files);
  return model;
}

OnnxModel describe(Graph graph) {
  const auto shared = std::make_shared<const Graph>(std::move(graph));
  const onnx::ModelProto& proto = shared->proto();
  OnnxModel model{
      .graph = shared,
      .ir_version = proto.ir_version(),
      .producer = std::string(trim(proto.producer_name() + " " + proto.producer_version())),
      .signature = signature_of(proto)};
  for (const auto& opset : proto.opset_import()) {
    model.opsets[plain_domain(opset.domain())] = opset.version();
  }
  for (const auto& entry : proto.metadata_props()) model.metadata[entry.key()] = entry.value();
  count_operators(proto, model);
  count_weights(proto, model);
  collect_types(proto, model);
  return model;
}

bool is_standard_operator(const OperatorId& id) {
  return onnx::OpSchemaRegistry::Schema(id.type, id.domain) != nullptr;
}

std::string describe_use(const OperatorId& id, const OperatorUse& use) {
  std::string where = plural(use.count, "node");
  if (!use.first_node.empty())
    where += (use.count > 1 ? ", such as " : ", ") + quote(use.first_node);
  if (use.in_subgraph) where += " in a subgraph";
  return fmt::format("{} ({})", printable(id.label()), where);
}

}  // namespace trtdyno::graph
