#include "precision/exact_values.hpp"

#include <ranges>

#include "core/dtype.hpp"
#include "graph/operator_kinds.hpp"

namespace trtdyno::precision {
namespace {

using Values = std::unordered_set<std::string>;

bool is_wide_integer(int type) {
  const auto dtype = dtype_from_onnx(type);
  return dtype && is_integer(*dtype) && traits(*dtype).bits > 8;
}

template <class Operands>
bool any_among(const Operands& operands, const Values& values) {
  return std::ranges::any_of(operands,
                             [&](const std::string& name) { return values.contains(name); });
}

class ExactValueFinder {
 public:
  explicit ExactValueFinder(const GraphIndex& index) : index_(index) {}

  ExactValues run() {
    for (const Node* node : index_.nodes()) classify_outputs(*node);
    for (const Node* node : index_.nodes() | std::views::reverse) {
      if (!graph::is_size(node) && (is_layer(*node) || any_among(node->output(), feeds_layer_)))
        feeds_layer_.insert(node->input().begin(), node->input().end());
    }
    for (const Node* node : index_.nodes()) follow_positions(*node);
    for (const Node* node : index_.nodes()) keep_operands_of(*node);
    for (const Node* node : index_.nodes()) {
      if (is_op(node, {"Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"}) &&
          any_among(node->input(), found_.values))
        found_.nodes.try_emplace(node, "it compares positions or ids");
    }
    return std::move(found_);
  }

 private:
  /// An outer product, as of positions and frequencies, is none.
  bool is_layer(const Node& node) const {
    const auto is_matrix = [&](const std::string& input) {
      const onnx::TensorProto* const weights = index_.constant(input);
      return weights != nullptr && index_.is_float(input) &&
             std::ranges::count_if(weights->dims(), [](auto extent) { return extent > 1; }) > 1;
    };
    return is_op(&node, {"Conv", "ConvTranspose", "Gemm", "LSTM", "GRU", "RNN", "Attention"}) ||
           (is_op(&node, {"MatMul", "Einsum", "Gather"}) &&
            std::ranges::any_of(node.input(), is_matrix));
  }

  bool is_cheap(const Node& node) const {
    if (is_layer(node)) return false;
    return graph::is_movement(&node) || graph::is_arithmetic(&node) || is_op(&node, {"CumSum"}) ||
           (is_op(&node, {"MatMul", "Einsum"}) && !any_among(node.input(), learned_));
  }

  /// Whether it depends on the inputs' values.
  bool varies(const std::string& value) const {
    if (value.empty() || index_.constant(value) != nullptr) return false;
    return index_.producer(value) == nullptr || varying_.contains(value);
  }

  /// Zeros and ones.
  bool is_flags(const std::string& value) const {
    return index_.type(value) == onnx::TensorProto::BOOL || flags_.contains(value) ||
           (index_.producer(value) == nullptr && contains(lowercase(value), "mask"));
  }

  void classify_outputs(const Node& node) {
    const auto add_to = [&](Values& set) {
      set.insert(node.output().begin(), node.output().end());
    };
    const auto varying = [&](const std::string& value) { return varies(value); };
    if (graph::is_size(&node)) return;
    if (is_op(&node, {"If", "Loop", "Scan"}) || std::ranges::any_of(node.input(), varying))
      add_to(varying_);
    if (is_layer(node) || any_among(node.input(), learned_)) add_to(learned_);
    const auto only_flags = [&](const std::string& value) {
      return !varies(value) || is_flags(value);
    };
    if ((graph::is_movement(&node) || is_op(&node, {"Sub", "Mul"})) &&
        std::ranges::all_of(node.input(), only_flags))
      add_to(flags_);
  }

  void keep(const Node& node, const char* reason) {
    found_.nodes.try_emplace(&node, reason);
    found_.values.insert(node.output().begin(), node.output().end());
  }

  /// From whole numbers up to where they meet features, or to the outputs if no layer follows.
  void follow_positions(const Node& node) {
    if (!is_cheap(node) || node.input_size() == 0) return;
    const auto is_position = [&](const std::string& value) {
      return positions_.contains(value) ||
             (is_op(&node, {"Cast"}) && varies(value) && is_wide_integer(index_.type(value)) &&
              !is_flags(value));
    };
    const auto is_feature = [&](const std::string& value) {
      return index_.is_float(value) && varies(value) && !is_position(value);
    };
    if (std::ranges::none_of(node.input(), is_position) || !index_.is_float(node.output(0)) ||
        (std::ranges::any_of(node.input(), is_feature) && any_among(node.output(), feeds_layer_)))
      return;
    keep(node, "it computes with positions or indices");
    positions_.insert(node.output().begin(), node.output().end());
  }

  /// Back from `value` to the layers, or the inputs, that it is computed from.
  void keep_sources(const std::string& value, const char* reason) {
    for (Names open{value}; !open.empty();) {
      const std::string next = std::move(open.back());
      open.pop_back();
      if (!index_.is_float(next) || !traced_.insert(next).second) continue;
      found_.values.insert(next);
      const Node* const source = index_.producer(next);
      if (source == nullptr || !is_cheap(*source)) continue;
      keep(*source, reason);
      open.insert(open.end(), source->input().begin(), source->input().end());
    }
  }

  void keep_operands_of(const Node& node) {
    const auto keep_with = [&](int operand, const char* reason) {
      if (operand >= node.input_size() || !index_.is_float(node.input(operand))) return;
      found_.nodes.try_emplace(&node, reason);
      keep_sources(node.input(operand), reason);
    };
    if (is_op(&node, {"Sin", "Cos", "Tan"}) && !any_among(node.input(), learned_))
      keep_with(0, "it computes angles from positions");
    if (is_op(&node, {"Cast"}) && is_wide_integer(index_.type(node.output(0))))
      keep_with(0, "its result becomes an integer");
    if (is_op(&node, {"OneHot"})) keep_with(0, "its result becomes an integer");
    if (is_op(&node, {"GridSample", "RoiAlign"})) keep_with(1, "it computes places to sample");
    if (is_op(&node, {"NonMaxSuppression"})) keep_with(0, "it computes boxes' coordinates");
  }

  const GraphIndex& index_;
  Values varying_;
  Values learned_;
  Values feeds_layer_;
  Values flags_;
  Values positions_;
  Values traced_;
  ExactValues found_;
};

}  // namespace

ExactValues find_exact_values(const GraphIndex& index) { return ExactValueFinder(index).run(); }

}  // namespace trtdyno::precision
