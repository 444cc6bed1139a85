#include "graph/scopes.hpp"

#include <unordered_map>
#include <unordered_set>

#include "graph/traversal.hpp"

namespace trtdyno::graph {
namespace {

/// What one graph's own values are now called.
struct NameScope {
  const NameScope* outer = nullptr;
  std::unordered_map<std::string, std::string> names;

  void resolve(std::string& name) const {
    if (const auto found = names.find(name); found != names.end()) {
      name = found->second;
    } else if (outer != nullptr) {
      outer->resolve(name);
    }
  }
};

void for_each_given_name(onnx::GraphProto& graph, const std::function<void(std::string&)>& visit) {
  for (auto& input : *graph.mutable_input()) visit(*input.mutable_name());
  for (auto& tensor : *graph.mutable_initializer()) visit(*tensor.mutable_name());
  for (auto& sparse : *graph.mutable_sparse_initializer())
    visit(*sparse.mutable_values()->mutable_name());
}

class Renamer {
 public:
  explicit Renamer(onnx::GraphProto& main) {
    for_each_name(main, [&](const std::string& name) { mentioned_.insert(name); });
    for_each_given_name(main, [&](const std::string& name) { defined_.insert(name); });
    for (const auto& node : main.node())
      defined_.insert(node.output().begin(), node.output().end());
  }

  void rename(onnx::GraphProto& graph, const NameScope* outer) {
    NameScope scope{outer};
    for_each_given_name(graph, [&](std::string& name) { define(name, scope); });
    for (onnx::NodeProto& node : *graph.mutable_node()) {
      for (std::string& input : *node.mutable_input()) scope.resolve(input);
      for (onnx::GraphProto* inner : subgraphs_of(node)) rename(*inner, &scope);
      for (std::string& output : *node.mutable_output()) define(output, scope);
    }
    for (auto* values : {graph.mutable_value_info(), graph.mutable_output()}) {
      for (auto& value : *values) scope.resolve(*value.mutable_name());
    }
  }

 private:
  void define(std::string& name, NameScope& scope) {
    if (name.empty()) return;
    // An initialiser may be listed as an input too.
    const auto [entry, is_new] = scope.names.try_emplace(name, name);
    if (is_new && !defined_.insert(name).second) {
      do {
        entry->second = name + "_" + std::to_string(++renamed_);
      } while (!mentioned_.insert(entry->second).second);
    }
    name = entry->second;
  }

  std::unordered_set<std::string> mentioned_;
  std::unordered_set<std::string> defined_;
  std::size_t renamed_ = 0;
};

}  // namespace

void make_names_unique(onnx::GraphProto& main) {
  std::optional<Renamer> renamer;
  for (onnx::NodeProto& node : *main.mutable_node()) {
    for (onnx::GraphProto* inner : subgraphs_of(node))
      (renamer ? *renamer : renamer.emplace(main)).rename(*inner, nullptr);
  }
}

void for_each_name(onnx::GraphProto& graph, const std::function<void(std::string&)>& visit) {
  for_each_given_name(graph, visit);
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (std::string& name : *node.mutable_input()) visit(name);
    for (onnx::GraphProto* inner : subgraphs_of(node)) for_each_name(*inner, visit);
    for (std::string& name : *node.mutable_output()) visit(name);
  }
  for (auto* values : {graph.mutable_value_info(), graph.mutable_output()}) {
    for (auto& value : *values) visit(*value.mutable_name());
  }
}

}  // namespace trtdyno::graph
