#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "graph/graph.hpp"

namespace onnx {
class NodeProto;
}

namespace trtdyno::rewrite {

using RunGraph = std::function<TensorMap(const TensorMap&)>;
/// Loads a graph on the CPU. It and its result throw an Error for what they cannot run.
using GraphLoader = std::function<RunGraph(graph::Graph)>;

/// Computes single nodes with a runtime, which it loads once for each kind of node.
class Evaluator {
 public:
  /// From the inputs that are not left out, to all the outputs. For any thread.
  using Kernel = std::function<std::vector<Tensor>(std::vector<Tensor>)>;

  explicit Evaluator(GraphLoader load = {}) : load_(std::move(load)) {}

  /// `types` are of those inputs, and then of the outputs. Empty if the runtime has none.
  Kernel kernel_for(const onnx::NodeProto& node, std::int64_t opset, const std::vector<int>& types);

 private:
  GraphLoader load_;
  std::map<std::string, Kernel> kernels_;
};

}  // namespace trtdyno::rewrite
