#pragma once

#include "precision/steps.hpp"

namespace trtdyno::precision {

/// Edits the main graph, and keeps its plan in step. The index shows the graph as it was, and no
/// node moves until commit().
class Editor {
 public:
  Editor(Graph& graph, Plan& plan, HalfNodes& halves);

  const GraphIndex& index() const { return index_; }
  bool is_in_main_graph(const Node* node) const { return main_.contains(node); }

  std::string add_constant(const std::string& name, Tensor value);
  /// Other nodes may share the constant, so the node gets one of its own.
  void change_constant(const Node& node, int place, std::function<Tensor(Tensor)> change);
  /// Adds a Mul before `reader`, in that node's type. Returns its result, which nothing reads yet.
  std::string multiply(const std::string& value, Tensor gains, const Node& reader);
  /// For all the value's readers, which must be in the main graph.
  std::string multiply_for_all(const std::string& value, Tensor gains);
  /// Its readers read `value` instead.
  void remove(const Node& node, const std::string& value);
  void commit();

 private:
  void redirect(const std::string& from, const std::string& to);

  Graph& model_;
  onnx::GraphProto& graph_;
  Plan& plan_;
  HalfNodes& halves_;
  GraphIndex index_;
  std::unordered_set<const Node*> main_;
  std::unordered_set<const Node*> removed_;
  /// By the node that they go before.
  std::unordered_map<const Node*, std::vector<Node>> added_;
};

void set_input(const Node& node, int place, const std::string& value);

}  // namespace trtdyno::precision
