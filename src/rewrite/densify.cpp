
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/memory.hpp"
#include "graph/traversal.hpp"
#include "rewrite/attributes.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::rewrite {
namespace {

/// An index is one number, or one for each axis.
Tensor dense_form(const onnx::SparseTensorProto& sparse, const Graph& graph) {
  const Tensor values = graph.read(sparse.values());
  const Tensor indices = graph.read(sparse.indices());
  const Shape shape(sparse.dims().begin(), sparse.dims().end());
  const std::size_t parts = indices.shape().size() == 2 ? shape.size() : 1;
  const auto damaged = [&] {
    reject("the sparse weight {} has indices that do not fit it; export the model again",
           quote(sparse.values().name()));
  };
  if (indices.size() != values.size() * parts) damaged();
  require_memory(byte_size(values.dtype(), shape), [] { return "a sparse weight"; });
  Tensor dense(values.dtype(), shape);
  for (std::size_t at = 0; at < values.size(); ++at) {
    double place = indices.get(at * parts);
    for (std::size_t axis = 1; axis < parts; ++axis)
      place = place * static_cast<double>(shape[axis]) + indices.get(at * parts + axis);
    if (place < 0 || place >= static_cast<double>(dense.size())) damaged();
    dense.set(static_cast<std::size_t>(place), values.get(at));
  }
  return dense;
}

}  // namespace

Graph densify(Graph graph) {
  graph::for_each_graph(graph.proto(), [&](onnx::GraphProto& scope) {
    for (const onnx::SparseTensorProto& sparse : scope.sparse_initializer()) {
      onnx::TensorProto& dense = *scope.add_initializer();
      dense.set_name(sparse.values().name());
      graph.write(dense, dense_form(sparse, graph));
      graph.forget_types();
    }
    scope.clear_sparse_initializer();
  });
  graph::for_each_node(graph.proto(), [&](Node& node, bool) {
    const auto* const sparse = find_attribute(node, "sparse_value");
    if (!is_op(&node, {"Constant"}) || sparse == nullptr) return;
    onnx::TensorProto dense;
    graph.write(dense, dense_form(sparse->sparse_tensor(), graph));
    *node.mutable_attribute(0) = onnx::MakeAttribute("value", dense);
  });
  return graph;
}

}  // namespace trtdyno::rewrite
