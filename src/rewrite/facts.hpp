#pragma once

#include <onnx/onnx_pb.h>

#include <deque>
#include <unordered_map>

#include "graph/graph_index.hpp"
#include "rewrite/evaluator.hpp"
#include "rewrite/symbols.hpp"

namespace trtdyno::rewrite {

using graph::Graph;
using graph::Node;

/// The types, shapes and small values of a graph, learnt a node at a time in the graph's order.
/// ONNX infers each node, and a runtime computes it where its operands are known. The graph's own
/// value_info, which may be stale, serves only where they cannot.
class Facts {
 public:
  /// A node is read in the first of `opsets` that it fits.
  Facts(const Graph& graph, Evaluator& evaluator, Shape opsets);

  void add_input(const onnx::ValueInfoProto& input, bool with_shape);
  /// `tensor` must outlive this.
  void add_constant(const std::string& value, const onnx::TensorProto& tensor);
  /// The graphs in it must have been added.
  void add_node(const Node& node);

  /// UNDEFINED if it is not known, or is no tensor.
  int type_of(const std::string& value) const;
  const onnx::TypeProto& full_type_of(const std::string& value) const { return at(value).type; }
  /// With symbols. Nothing if the rank is not known.
  const std::optional<Shape>& extents_of(const std::string& value) const {
    return at(value).extents;
  }
  /// The same, with -1 for each symbol.
  std::optional<Shape> shape_of(const std::string& value) const;
  /// Nothing unless every extent is known.
  std::optional<std::size_t> bytes_of(const std::string& value) const;

  /// An initialiser's or a Constant's; null for any other value.
  const onnx::TensorProto* constant(const std::string& value) const { return at(value).constant; }
  bool depends_on_inputs(const std::string& value) const { return at(value).from_inputs; }
  bool is_known(const std::string& value) const;
  /// A constant's, however large, or one that was computed.
  std::optional<Tensor> value_of(const std::string& value) const;
  std::optional<Shape> integers_of(const std::string& value) const;
  /// The same, or else extents that hold symbols.
  std::optional<Shape> symbolic_of(const std::string& value) const;
  /// Empty for a node that is random, or that the runtime lacks.
  Evaluator::Kernel kernel_for(const Node& node) const;

  Symbols& symbols() { return symbols_; }

 private:
  struct Value {
    onnx::TypeProto type;
    std::optional<Shape> extents;
    const onnx::TensorProto* constant = nullptr;
    std::optional<Tensor> computed;
    bool has_symbols = false;
    bool from_inputs = false;
  };
  const Value& at(const std::string& value) const;
  void set_type(const std::string& value, onnx::TypeProto type);
  void set_extents(const std::string& value, const Shape& extents);
  std::optional<std::int64_t> opset_for(const Node& node) const;

  // In infer_node.cpp.
  void infer(const Node& node);
  std::vector<onnx::TypeProto> ask_onnx(const Node& node, std::int64_t opset) const;
  std::vector<onnx::TypeProto> types_from_graphs(const Node& node) const;
  void infer_reshape(const Node& node);
  void infer_tile(const Node& node);
  // In compute_node.cpp.
  void compute(const Node& node);
  void run_kernel(const Node& node, bool symbolic);
  void compute_size(const Node& node);
  void multiply_symbols(const Node& node);
  bool carries_symbols(const Node& node) const;
  void set_value(const std::string& value, Tensor tensor, bool may_have_symbols);

  const Graph& graph_;
  Evaluator& evaluator_;
  Shape opsets_;
  Symbols symbols_;
  std::unordered_map<std::string, Value> values_;
  std::unordered_map<std::string, onnx::TypeProto> declared_;
};

/// Of an int64 or int32 tensor.
Shape integers_in(const Tensor& tensor);
Tensor tensor_of(const Shape& integers);

}  // namespace trtdyno::rewrite
