#include "graph/dependence.hpp"

#include <fmt/format.h>

#include <deque>

#include "graph/operator_kinds.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {
namespace {

/// The values that each leads to.
using Edges = std::unordered_map<std::string_view, std::vector<std::string_view>>;
using Connect = std::function<void(const std::string& from, const std::string& to)>;

std::string describe_node(const Node& node) {
  return fmt::format("{} {}", printable(node.op_type()), quote(label_of(node)));
}

bool suppresses_boxes(const Node& node) {
  return node.op_type() == "NonMaxSuppression" || contains(node.op_type(), "NMS");
}

bool counts_by_value(const Node& node) {
  return suppresses_boxes(node) || is_op(&node, {"NonZero", "Unique"});
}

/// A body's inputs line up with its node's from the end, and it carries its outputs round.
void connect_body(const Node& node, const onnx::GraphProto& body, const Connect& connect) {
  for (int back = 1; back <= std::min(node.input_size(), body.input_size()); ++back)
    connect(node.input(node.input_size() - back), body.input(body.input_size() - back).name());
  for (int back = 1; back <= std::min(node.output_size(), body.output_size()); ++back)
    connect(body.output(body.output_size() - back).name(), node.output(node.output_size() - back));
  for (int place = 1; is_op(&node, {"Loop"}) && place < body.input_size(); ++place) {
    if (place <= body.output_size())
      connect(body.output(place - 1).name(), body.input(place).name());
  }
}

void connect_call(const Node& node, const onnx::FunctionProto& function, const Connect& connect) {
  for (int place = 0; place < std::min(node.input_size(), function.input_size()); ++place)
    connect(node.input(place), function.input(place));
  for (int place = 0; place < std::min(node.output_size(), function.output_size()); ++place)
    connect(function.output(place), node.output(place));
}

/// Each value with those that are computed from its elements.
void for_each_edge(const onnx::ModelProto& model, const Connect& connect) {
  std::unordered_map<std::string_view, const onnx::FunctionProto*> functions;
  for (const auto& function : model.functions()) functions[function.name()] = &function;
  for_each_node(model, [&](const Node& node, bool) {
    if (is_size(&node)) return;
    if (const auto called = functions.find(node.op_type()); called != functions.end()) {
      connect_call(node, *called->second, connect);
      return;
    }
    for (const auto& attribute : node.attribute()) {
      if (attribute.has_g()) connect_body(node, attribute.g(), connect);
    }
    for (const std::string& input : node.input()) {
      for (const std::string& output : node.output()) connect(input, output);
    }
  });
}

/// Hands each seed's node on to all that it reaches, forwards or backwards.
NodeByValue spread_from(NodeByValue seeds, const Names& order, const onnx::ModelProto& model,
                        bool forwards) {
  if (seeds.empty()) return seeds;
  Edges edges;
  for_each_edge(model, [&](const std::string& from, const std::string& to) {
    if (!from.empty() && !to.empty()) edges[forwards ? from : to].push_back(forwards ? to : from);
  });
  for (std::deque<std::string> open(order.begin(), order.end()); !open.empty(); open.pop_front()) {
    const std::string node = seeds.at(open.front());
    for (const std::string_view next : edges[open.front()]) {
      if (seeds.try_emplace(std::string(next), node).second) open.emplace_back(next);
    }
  }
  return seeds;
}

/// `values_of` gives the values that a node is the seed of.
NodeByValue trace_nodes(const onnx::ModelProto& model, bool forwards,
                        const std::function<Names(const Node&)>& values_of) {
  NodeByValue seeds;
  Names order;
  for_each_node(model, [&](const Node& node, bool) {
    for (const std::string& value : values_of(node)) {
      if (!value.empty() && seeds.try_emplace(value, describe_node(node)).second)
        order.push_back(value);
    }
  });
  return spread_from(std::move(seeds), order, model, forwards);
}

Names outputs_if(bool condition, const Node& node) {
  return condition ? Names(node.output().begin(), node.output().end()) : Names();
}

}  // namespace

NodeByValue nodes_driven_by_values(const onnx::ModelProto& model) {
  return trace_nodes(model, false, [](const Node& node) {
    Names operands;
    for (int place = 0; place < node.input_size(); ++place) {
      if (sets_shapes(node, place) || counts_by_value(node) ||
          (place == 0 && is_op(&node, {"If"})) ||
          (place == 1 && is_op(&node, {"Loop", "Compress"})))
        operands.push_back(node.input(place));
    }
    for (const auto& attribute : node.attribute()) {
      if (is_op(&node, {"Loop"}) && attribute.g().output_size() > 0)
        operands.push_back(attribute.g().output(0).name());
    }
    return operands;
  });
}

NodeByValue random_sources(const onnx::ModelProto& model) {
  return trace_nodes(model, true, [](const Node& node) {
    return outputs_if(is_op(&node, {"RandomNormal", "RandomNormalLike", "RandomUniform",
                                    "RandomUniformLike", "Multinomial", "Bernoulli"}),
                      node);
  });
}

NodeByValue selecting_sources(const onnx::ModelProto& model) {
  return trace_nodes(model, true, [](const Node& node) {
    return outputs_if(counts_by_value(node) || is_op(&node, {"TopK", "Compress"}), node);
  });
}

}  // namespace trtdyno::graph
