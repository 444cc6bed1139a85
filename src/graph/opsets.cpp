#include <onnx/defs/schema.h>
#include <onnx/version_converter/convert.h>

#include "core/fail.hpp"
#include "graph/onnx_model.hpp"

namespace trtdyno::graph {
namespace {

constexpr std::int64_t kOldestRunnable = 7;
// The oldest that current TensorRT parsers take without a warning.
constexpr int kConvertedOpset = 9;
constexpr std::int64_t kFirstIrWithOpsets = 3;

}  // namespace

Bytes runnable_bytes(const OnnxModel& model) {
  const auto opset = model.opsets.find("");
  if (opset == model.opsets.end() || opset->second >= kOldestRunnable) return model.bytes;
  try {
    onnx::ModelProto proto;
    if (!proto.ParseFromArray(model.bytes.view().data(), static_cast<int>(model.bytes.size()))) {
      throw std::runtime_error("it cannot be parsed");
    }
    if (proto.opset_import().empty()) proto.add_opset_import()->set_version(opset->second);
    proto.set_ir_version(std::max(proto.ir_version(), kFirstIrWithOpsets));
    return Bytes::own(
        onnx::version_conversion::ConvertVersion(proto, kConvertedOpset).SerializeAsString());
  } catch (const std::runtime_error& error) {
    reject(
        "the model's opset {} is older than runtimes accept, and converting it failed ({}); "
        "export it with opset {} or later",
        opset->second, printable(error.what()), kConvertedOpset);
  }
}

bool is_standard_operator(const OperatorId& id) {
  return onnx::OpSchemaRegistry::Schema(id.type, id.domain) != nullptr;
}

}  // namespace trtdyno::graph
