#include "rewrite/runnable.hpp"

#include "core/fail.hpp"
#include "graph/traversal.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::rewrite {
namespace {

constexpr std::int64_t kOldestRunnable = 7;
// The oldest that current TensorRT parsers take without a warning.
constexpr int kConvertedOpset = 9;

}  // namespace

Graph with_runnable_opset(Graph graph) {
  const std::int64_t opset = graph::opset_of(graph.proto());
  if (opset == 0 || opset >= kOldestRunnable) return graph;
  try {
    return raise_opset(gather_constants(std::move(graph)), kConvertedOpset);
  } catch (const OpsetError& error) {
    reject(
        "the model's opset {} is older than runtimes accept, and converting it failed ({}); "
        "export it with opset {} or later",
        opset, error.what(), kConvertedOpset);
  }
}

graph::Serialised runnable(const graph::OnnxModel& model) {
  if (model.opsets.contains("") && model.opsets.at("") < kOldestRunnable)
    return graph::serialise(with_runnable_opset(*model.graph));
  if (model.bytes.empty() || !model.weight_files.empty()) return graph::serialise(*model.graph);
  return {model.bytes};
}

}  // namespace trtdyno::rewrite
