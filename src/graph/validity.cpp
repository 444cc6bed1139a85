#include "graph/validity.hpp"

#include <onnx/checker.h>

#include <array>

#include "graph/graph_index.hpp"
#include "graph/slice.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {
namespace {

/// From the table of releases in ONNX's docs/Versioning.md.
std::int64_t ir_version_of_opset(std::int64_t opset) {
  constexpr auto kFirstOpsets = std::to_array<std::pair<int, int>>(
      {{25, 13}, {24, 12}, {23, 11}, {21, 10}, {19, 9}, {15, 8}, {12, 7}, {11, 6}, {10, 5}});
  for (const auto& [first, version] : kFirstOpsets) {
    if (opset >= first) return version;
  }
  return kIrWithConstants;
}

/// From the list of versions in onnx.proto.
std::int64_t ir_version_of_type(int type) {
  using Proto = onnx::TensorProto;
  if (type > Proto::FLOAT8E8M0) return 13;
  if (type == Proto::FLOAT8E8M0) return 12;
  if (type == Proto::FLOAT4E2M1) return 11;
  if (type >= Proto::UINT4) return 10;
  return type >= Proto::FLOAT8E4M3FN ? 9 : kIrWithConstants;
}

}  // namespace

std::string find_invalidity(const Graph& graph) {
  onnx::ModelProto model = graph.proto();
  for_each_tensor(model, [&](onnx::TensorProto& tensor) {
    if (graph.weight_of(tensor) == nullptr) return;
    // The checker looks for no file whose name starts so.
    tensor.mutable_external_data(0)->set_key("location");
    tensor.mutable_external_data(0)->set_value("#");
  });
  try {
    onnx::checker::check_model(model, true);
  } catch (const std::runtime_error& error) {
    return printable(trim(error.what()));
  }
  return "";
}

std::int64_t lowest_ir_version(const Graph& graph) {
  const onnx::ModelProto& model = graph.proto();
  std::int64_t lowest = ir_version_of_opset(opset_of(model));
  const auto needs = [&](std::int64_t version) { lowest = std::max(lowest, version); };
  for_each_tensor(model,
                  [&](const auto& tensor) { needs(ir_version_of_type(tensor.data_type())); });
  for_each_graph(model, [&](const onnx::GraphProto& scope) {
    for (const auto* values : {&scope.input(), &scope.value_info(), &scope.output()}) {
      for (const auto& value : *values) {
        needs(ir_version_of_type(value.type().tensor_type().elem_type()));
        if (!value.type().has_tensor_type()) needs(8);
      }
    }
  });
  if (!model.functions().empty()) needs(10);
  if (!model.configuration().empty()) needs(11);
  return lowest;
}

}  // namespace trtdyno::graph
