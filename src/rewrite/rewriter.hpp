#pragma once

#include <unordered_set>

#include "rewrite/attributes.hpp"
#include "rewrite/facts.hpp"
#include "rewrite/rewrite.hpp"

namespace trtdyno::rewrite {

class Rewriter;

/// Looks at one node, and back at what makes its operands. It leaves the node alone by writing
/// none of its outputs.
struct Rule {
  std::string_view name;
  std::function<void(const Node&, Rewriter&)> apply;
};

/// One pass over a graph and those in it, which offers each node to the rules in turn. What a rule
/// writes is offered to them again at once, so its types and values are known to that rule too.
class Rewriter : public Facts {
 public:
  /// Leaves the graph as it is if no rule applied. Otherwise it gets a new protobuf, without what
  /// nothing reads.
  static Changes run(Graph& graph, const std::vector<Rule>& rules, const Aim& aim,
                     Evaluator& evaluator);

  const Aim& aim() const { return aim_; }
  /// Only for a rule that runs with one.
  const Target& target() const { return aim_.target.value(); }  // NOLINT(*-optional-access)
  const Graph& graph() const { return work_; }
  /// Of the nodes that a rule writes, and of the graph as it was given.
  std::int64_t opset() const { return opset_; }
  std::int64_t source_opset() const { return source_opset_; }
  /// Null for an input or a constant.
  const Node* producer(const std::string& value) const;
  /// The producer, if it is one of these and the user has not named it.
  const Node* made_by(const std::string& value,
                      std::initializer_list<std::string_view> types) const;
  /// As far as the graph that was given tells. Being an output counts as one.
  std::size_t count_readers(const std::string& value) const;
  /// Whether the user named the node or one of its outputs.
  bool is_named(const Node& node) const;
  /// Whether the node at hand came from a rule.
  bool is_new() const { return frames_.size() > 1; }
  const void* scope() const { return scope_; }

  // These return the new values' names.
  std::string add(const std::string& op_type, Names inputs, Attributes attributes = {});
  Names add_several(const std::string& op_type, Names inputs, Attributes attributes, int outputs);
  std::string add_constant(Tensor value);
  std::string add_constant(DType dtype, const Shape& shape, Graph::Weight weight);
  std::string integers(const Shape& values) { return add_constant(tensor_of(values)); }
  /// In the type of `like`.
  std::string scalar(double value, const std::string& like);

  /// The node that gives the old one's first output, and takes its name.
  void finish(const std::string& op_type, Names inputs, Attributes attributes = {});
  /// A whole node, with its outputs' names.
  void put(Node node);
  /// The old node's `output` is `value` from now on.
  void forward(const std::string& output, const std::string& value);
  /// The graph's nodes, whose outputs become the old node's. Its names must be new here.
  void inline_graph(onnx::GraphProto graph);
  std::string fresh_name(const std::string& kind);
  /// The rule at hand changes the arithmetic by more than a rounding.
  void mark_inexact() { frames_.back().exact = false; }

 private:
  struct Frame {
    const Node* node;
    bool replaced = false;
    bool exact = true;
  };

  Rewriter(Graph& work, const std::vector<Rule>& rules, const Aim& aim, Evaluator& evaluator);
  void sweep(onnx::GraphProto& scope);
  void visit(Node node);
  bool offer(const Node& node);
  void emit(Node node);
  const std::string& resolve(const std::string& value) const;
  onnx::TensorProto& new_constant();

  Graph& work_;
  const std::vector<Rule>& rules_;
  const Aim& aim_;
  std::int64_t source_opset_;
  std::int64_t opset_;
  onnx::GraphProto* scope_ = nullptr;
  std::vector<Frame> frames_;
  /// Each name that is taken, with the last number that was added to it.
  std::unordered_map<std::string, int> names_;
  std::unordered_set<std::string> outputs_;
  std::unordered_map<std::string, std::size_t> readers_;
  std::unordered_map<std::string, const Node*> producers_;
  std::unordered_map<std::string, std::string> aliases_;
  Changes changes_;
};

/// For rules that need neither a target nor a runtime.
void replace_nodes(Graph& graph, const std::function<void(const Node&, Rewriter&)>& replace);

}  // namespace trtdyno::rewrite
