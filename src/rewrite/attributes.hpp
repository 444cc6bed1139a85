#pragma once

#include <onnx/defs/attr_proto_util.h>

#include "graph/graph_index.hpp"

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
inline onnx::AttributeProto real_attribute(const std::string& name, double value) {
  return onnx::MakeAttribute(name, static_cast<float>(value));
}

inline double real_of(const Node& node, std::string_view name, double otherwise) {
  const onnx::AttributeProto* const found = find_attribute(node, name);
  return found != nullptr ? found->f() : otherwise;
}
inline std::string text_of(const Node& node, std::string_view name, const std::string& otherwise) {
  const onnx::AttributeProto* const found = find_attribute(node, name);
  return found != nullptr ? found->s() : otherwise;
}
inline Shape list_of(const Node& node, std::string_view name, Shape otherwise = {}) {
  const onnx::AttributeProto* const found = find_attribute(node, name);
  return found != nullptr ? Shape(found->ints().begin(), found->ints().end())
                          : std::move(otherwise);
}

/// All of a node's but these.
inline Attributes attributes_but(const Node& node, const Names& left_out = {}) {
  Attributes kept;
  for (const onnx::AttributeProto& one : node.attribute()) {
    if (!holds(left_out, one.name())) kept.push_back(one);
  }
  return kept;
}

/// Empty where it is left out.
inline std::string operand(const Node& node, int place) {
  return place < node.input_size() ? node.input(place) : "";
}
inline std::string result(const Node& node, int place) {
  return place < node.output_size() ? node.output(place) : "";
}

/// Whether it is one of these operators of ONNX Runtime's own. False for null.
inline bool is_runtime_op(const Node* node, std::initializer_list<std::string_view> types) {
  return node != nullptr && node->domain() == "com.microsoft" && holds(types, node->op_type());
}

}  // namespace trtdyno::rewrite
