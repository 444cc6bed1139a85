#include "graph/graph_index.hpp"

#include <onnx/defs/attr_proto_util.h>

#include "core/dtype.hpp"
#include "graph/shape_table.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {

GraphIndex::GraphIndex(const Graph& model) {
  for_each_graph(model.proto().graph(), [&](const onnx::GraphProto& graph) {
    for (const auto* values : {&graph.input(), &graph.value_info(), &graph.output()}) {
      for (const auto& value : *values) {
        Entry& found = entries_[value.name()];
        const int type = value.type().tensor_type().elem_type();
        if (found.declared == nullptr || type > found.type) found.declared = &value.type();
        found.type = std::max(found.type, type);
        if (const Port port = port_of(value); port.rank_known && !holds(port.shape, -1))
          found.count = element_count(port.shape);
      }
    }
    for (const auto& tensor : graph.initializer())
      entries_[tensor.name()] = {tensor.data_type(),
                                 element_count({tensor.dims().begin(), tensor.dims().end()}),
                                 nullptr, &tensor};
    for (const auto& output : graph.output()) outputs_.insert(output.name());
  });
  for_each_node(model.proto().graph(), [&](const Node& node, bool) {
    nodes_.push_back(&node);
    entries_.try_emplace(node.name());
    for (const std::string& input : node.input()) entries_[input].readers.push_back(&node);
    for (const std::string& output : node.output()) entries_[output].producer = &node;
  });
  // The empty name stands for an operand that is left out.
  entries_.erase("");
}

const GraphIndex::Entry& GraphIndex::entry(const std::string& value) const {
  static const Entry unknown;
  const auto found = entries_.find(value);
  return found == entries_.end() ? unknown : found->second;
}

const Node* GraphIndex::producer(const std::string& value) const { return entry(value).producer; }
const std::vector<const Node*>& GraphIndex::readers(const std::string& value) const {
  return entry(value).readers;
}
const onnx::TensorProto* GraphIndex::constant(const std::string& value) const {
  return entry(value).constant;
}
const onnx::TensorProto* GraphIndex::literal(const std::string& value) const {
  const Node* const source = producer(value);
  const onnx::AttributeProto* const written =
      is_op(source, {"Constant"}) ? find_attribute(*source, "value") : nullptr;
  return written != nullptr ? &written->t() : constant(value);
}
int GraphIndex::type(const std::string& value) const { return entry(value).type; }
std::optional<std::size_t> GraphIndex::count(const std::string& value) const {
  return entry(value).count;
}

void GraphIndex::declare(onnx::GraphProto& graph, const std::string& name, int type,
                         const std::string& like) const {
  onnx::ValueInfoProto& info = *graph.add_value_info();
  info.set_name(name);
  if (const onnx::TypeProto* const declared = declared_type(like)) *info.mutable_type() = *declared;
  auto& tensor = *info.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(type);
  if (const onnx::TensorProto* const weights = constant(like)) {
    auto& shape = *tensor.mutable_shape();
    for (const std::int64_t extent : weights->dims()) shape.add_dim()->set_dim_value(extent);
  }
}

std::string GraphIndex::fresh_name(const std::string& wanted) {
  std::string name = wanted;
  for (int number = 2; !entries_.try_emplace(name).second; ++number)
    name = wanted + "_" + std::to_string(number);
  return name;
}

bool is_op(const Node* node, std::initializer_list<std::string_view> types) {
  return node != nullptr && holds(types, node->op_type()) && plain_domain(node->domain()).empty();
}

const std::string& label_of(const Node& node) {
  return node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
}

const std::string& key_of(const Node& node) {
  const auto named = std::ranges::find_if_not(node.output(), &std::string::empty);
  return named == node.output().end() ? node.name() : *named;
}

const onnx::AttributeProto* find_attribute(const Node& node, std::string_view name) {
  for (const auto& attribute : node.attribute()) {
    if (attribute.name() == name) return &attribute;
  }
  return nullptr;
}

void remove_attribute(Node& node, std::string_view name) {
  erase_from(*node.mutable_attribute(), [&](const auto& old) { return old.name() == name; });
}

void set_attribute(Node& node, onnx::AttributeProto attribute) {
  remove_attribute(node, attribute.name());
  *node.add_attribute() = std::move(attribute);
}

std::int64_t int_attribute(const Node& node, std::string_view name, std::int64_t otherwise) {
  const onnx::AttributeProto* const found = find_attribute(node, name);
  return found != nullptr ? found->i() : otherwise;
}

void set_int_attribute(Node& node, const std::string& name, std::int64_t value) {
  set_attribute(node, onnx::MakeAttribute(name, value));
}

Node make_node(const std::string& op_type, const Names& inputs, const std::string& output) {
  Node node;
  node.set_op_type(op_type);
  node.set_name(output);
  for (const std::string& input : inputs) node.add_input(input);
  node.add_output(output);
  return node;
}

}  // namespace trtdyno::graph
