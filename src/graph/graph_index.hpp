#pragma once

#include <onnx/onnx_pb.h>

#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "core/text.hpp"
#include "graph/graph.hpp"

namespace trtdyno::graph {

using Node = onnx::NodeProto;

/// Who makes and reads each value, over the main graph and all that are nested in it.
/// It points into the graph, and is stale once nodes are added or removed.
class GraphIndex {
 public:
  explicit GraphIndex(const Graph& model);

  /// Each before those that read it.
  const std::vector<const Node*>& nodes() const { return nodes_; }
  /// Null for an input or a constant.
  const Node* producer(const std::string& value) const;
  const std::vector<const Node*>& readers(const std::string& value) const;
  const onnx::TensorProto* constant(const std::string& value) const;
  /// The same, or else a Constant node's tensor.
  const onnx::TensorProto* literal(const std::string& value) const;
  bool is_output(const std::string& value) const { return outputs_.contains(value); }

  /// UNDEFINED if it is not known, or is no tensor.
  int type(const std::string& value) const;
  bool is_float(const std::string& value) const { return type(value) == onnx::TensorProto::FLOAT; }
  /// Null if it has no value_info.
  const onnx::TypeProto* declared_type(const std::string& value) const {
    return entry(value).declared;
  }
  /// Nothing unless every extent is known.
  std::optional<std::size_t> count(const std::string& value) const;

  /// Adds to `graph` the value_info of a new value, which has the shape of `like`.
  void declare(onnx::GraphProto& graph, const std::string& name, int type,
               const std::string& like) const;
  /// A name that no value or node has yet, which it then counts as taken.
  std::string fresh_name(const std::string& wanted);

 private:
  struct Entry {
    int type = onnx::TensorProto::UNDEFINED;
    std::optional<std::size_t> count;
    const Node* producer = nullptr;
    const onnx::TensorProto* constant = nullptr;
    std::vector<const Node*> readers;
    const onnx::TypeProto* declared = nullptr;
  };
  const Entry& entry(const std::string& value) const;

  std::vector<const Node*> nodes_;
  std::unordered_map<std::string, Entry> entries_;
  std::unordered_set<std::string> outputs_;
};

/// Whether it is one of these operators of ONNX's own domain. False for null.
bool is_op(const Node* node, std::initializer_list<std::string_view> types);
inline bool is_half(std::int64_t type) {
  return type == onnx::TensorProto::FLOAT16 || type == onnx::TensorProto::BFLOAT16;
}

/// Its name, or else its first output's.
const std::string& label_of(const Node& node);
/// Its first output, which tells it from every other node, as its name need not.
const std::string& key_of(const Node& node);

/// Null if it has none of that name.
const onnx::AttributeProto* find_attribute(const Node& node, std::string_view name);
void remove_attribute(Node& node, std::string_view name);
/// Replaces any of the same name.
void set_attribute(Node& node, onnx::AttributeProto attribute);
std::int64_t int_attribute(const Node& node, std::string_view name, std::int64_t otherwise);
void set_int_attribute(Node& node, const std::string& name, std::int64_t value);
Node make_node(const std::string& op_type, const Names& inputs, const std::string& output);

}  // namespace trtdyno::graph
