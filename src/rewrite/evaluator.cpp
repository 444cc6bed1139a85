#include "rewrite/evaluator.hpp"

#include <onnx/onnx_pb.h>

#include "graph/validity.hpp"
#include "trtdyno/error.hpp"

namespace trtdyno::rewrite {
namespace {

/// With values that are named by their places, and have no shapes.
onnx::ModelProto model_of_node(onnx::NodeProto node, std::int64_t opset,
                               const std::vector<int>& types) {
  onnx::ModelProto model;
  model.add_opset_import()->set_version(opset);
  onnx::GraphProto& graph = *model.mutable_graph();
  graph.set_name("node");
  std::size_t place = 0;
  for (const auto& [values, ports] : {std::pair{node.mutable_input(), graph.mutable_input()},
                                      std::pair{node.mutable_output(), graph.mutable_output()}}) {
    for (std::string& value : *values) {
      if (value.empty()) continue;
      onnx::ValueInfoProto& port = *ports->Add();
      port.set_name(value = std::to_string(place));
      port.mutable_type()->mutable_tensor_type()->set_elem_type(types.at(place++));
    }
  }
  onnx::NodeProto& bare = *graph.add_node();
  bare.set_op_type(node.op_type());
  bare.mutable_input()->Swap(node.mutable_input());
  bare.mutable_output()->Swap(node.mutable_output());
  bare.mutable_attribute()->Swap(node.mutable_attribute());
  return model;
}

Evaluator::Kernel kernel_of(RunGraph run) {
  return [run = std::move(run), turn = std::make_shared<std::mutex>()](std::vector<Tensor> inputs) {
    TensorMap named;
    for (Tensor& input : inputs) named.emplace(std::to_string(named.size()), std::move(input));
    const std::scoped_lock lock(*turn);
    TensorMap made = run(named);
    std::vector<Tensor> outputs;
    while (outputs.size() < made.size())
      outputs.push_back(std::move(made.at(std::to_string(named.size() + outputs.size()))));
    return outputs;
  };
}

}  // namespace

Evaluator::Kernel Evaluator::kernel_for(const onnx::NodeProto& node, std::int64_t opset,
                                        const std::vector<int>& types) {
  if (!load_) return {};
  onnx::ModelProto model = model_of_node(node, opset, types);
  const auto [found, added] = kernels_.try_emplace(model.SerializeAsString());
  if (!added) return found->second;
  graph::Graph graph(std::move(model));
  graph.proto().set_ir_version(graph::lowest_ir_version(graph));
  try {
    found->second = kernel_of(load_(std::move(graph)));
  } catch (const Cancelled&) {
    throw;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the node then stays in the graph
  }
  return found->second;
}

}  // namespace trtdyno::rewrite
