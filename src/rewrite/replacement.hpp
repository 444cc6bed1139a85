#pragma once

#include <onnx/defs/attr_proto_util.h>

#include <functional>

#include "graph/graph_index.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::rewrite {

using graph::find_attribute;
using graph::int_attribute;
using graph::is_op;
using graph::Node;
using Attributes = std::vector<onnx::AttributeProto>;

inline onnx::AttributeProto attribute(const std::string& name, std::int64_t value) {
  return onnx::MakeAttribute(name, value);
}
inline onnx::AttributeProto attribute(const std::string& name, const Shape& values) {
  return onnx::MakeAttribute(name, values);
}
inline onnx::AttributeProto text_attribute(const std::string& name, const std::string& value) {
  return onnx::MakeAttribute(name, value);
}

/// Writes the nodes that take one node's place.
class Replacement {
 public:
  Replacement(Graph& model, graph::GraphIndex& index, onnx::GraphProto& scope, const Node& old)
      : model_(model), index_(index), scope_(scope), old_(old) {}

  const Graph& model() const { return model_; }
  const graph::GraphIndex& index() const { return index_; }
  /// A value's extents, with -1 for a free one. Nothing if its rank is not known.
  std::optional<Shape> shape_of(const std::string& value) const;

  /// All three return the new value's name.
  std::string add(const std::string& op_type, const Names& inputs, Attributes attributes = {});
  std::string constant(Tensor value);
  std::string integers(const Shape& values);
  /// The node that gives the old one's first output, and takes its name.
  void finish(const std::string& op_type, const Names& inputs, Attributes attributes = {});
  /// A copy of the old node, to change.
  Node& keep();

  std::vector<Node> nodes;

 private:
  Graph& model_;
  graph::GraphIndex& index_;
  onnx::GraphProto& scope_;
  const Node& old_;
};

/// Offers every node, in subgraphs too, to `replace`, which leaves one alone by writing nothing.
/// Returns how many were replaced.
std::size_t replace_nodes(Graph& graph,
                          const std::function<void(const Node&, Replacement&)>& replace);

}  // namespace trtdyno::rewrite
