// TensorRT 8.5 makes one kernel of INT8 attention only in one form: scaled after the first product,
// with nothing between the softmax and its Q, nor between the merged heads and theirs.
#include <cmath>

#include "core/cast.hpp"
#include "precision/attention.hpp"
#include "precision/editor.hpp"

namespace trtdyno::precision {
namespace {

/// Its exponential is 0, and FP16 holds it.
constexpr float kMasked = -10000;

Tensor scalar_tensor(float value) {
  return {DType::float32, {}, std::as_bytes(std::span(&value, 1))};
}

class AttentionEditor {
 public:
  AttentionEditor(Graph& graph, Plan& plan, HalfNodes& halves)
      : graph_(graph), plan_(plan), editor_(graph, plan, halves), index_(editor_.index()) {}

  void run() {
    for (const Attention& attention : find_attention(index_)) {
      if (!plan_.nodes.at(key_of(*attention.mix)).quantised ||
          !editor_.is_in_main_graph(attention.mix))
        continue;
      scale_after(*attention.scores);
      if (is_self_attention(attention, index_)) remove_guard(*attention.softmax);
      leave_unsmoothed(key_of(*attention.mix));
    }
    editor_.commit();
  }

 private:
  /// Null unless one node alone reads it.
  const Node* only_reader(const std::string& value) const {
    const auto& readers = index_.readers(value);
    return readers.size() == 1 && !index_.is_output(value) ? readers.front() : nullptr;
  }

  /// NaN unless it is one constant number.
  float scalar(const std::string& value) const {
    const onnx::TensorProto* const constant = index_.constant(value);
    if (constant == nullptr || !index_.is_float(value) || index_.count(value) != 1U) return NAN;
    const Tensor tensor = graph_.read(*constant);
    return floats_in(tensor).front();
  }

  /// PyTorch scales the queries and the keys, each by the root of the factor.
  void scale_after(const Node& scores) {
    if (only_reader(key_of(scores)) == nullptr) return;
    float product = 1;
    for (const int place : {0, 1}) {
      const std::string& scaled = scores.input(place);
      const Node* const mul = index_.producer(scaled);
      const float factor = is_op(mul, {"Mul"}) ? scalar(mul->input(1)) : NAN;
      if (!std::isnormal(factor) || only_reader(scaled) == nullptr) continue;
      product *= factor;
      plan_.ranges[mul->input(0)] = plan_.ranges.at(scaled) / std::abs(factor);
      editor_.remove(*mul, mul->input(0));
    }
    if (product == 1) return;
    editor_.multiply_for_all(key_of(scores), scalar_tensor(product));
    plan_.rescaled.insert(key_of(scores));
  }

  /// PyTorch masks with -infinity, and clears the NaN of a row that is all masked. A finite mask
  /// needs no guard, and changes only such rows, which in self-attention are padding.
  void remove_guard(const Node& softmax) {
    const auto& readers = index_.readers(key_of(softmax));
    const Node* const sum = index_.producer(softmax.input(0));
    if (readers.size() != 2 || !is_op(readers.front(), {"IsNaN"}) ||
        only_reader(key_of(*readers.front())) != readers.back() ||
        !is_op(readers.back(), {"Where"}) || index_.is_output(key_of(*readers.back())) ||
        !is_op(sum, {"Add"}) || !make_finite(sum->input(1)))
      return;
    editor_.remove(*readers.front(), key_of(*readers.front()));
    editor_.remove(*readers.back(), key_of(softmax));
  }

  /// The default exporter's layers share one mask.
  bool make_finite(const std::string& mask) {
    if (finite_masks_.contains(mask)) return true;
    const Node* const choice = index_.producer(mask);
    if (!is_op(choice, {"Where"}) || scalar(choice->input(1)) != 0 ||
        !(scalar(choice->input(2)) <= kMasked) || index_.is_output(mask))
      return false;
    set_input(*choice, 2, editor_.add_constant(mask + "_masked", scalar_tensor(kMasked)));
    plan_.rescaled.insert(mask);
    return finite_masks_.insert(mask).second;
  }

  void leave_unsmoothed(const std::string& value) {
    plan_.smoothing.erase(value);
    for (const Node* reader : index_.readers(value)) {
      if (is_op(reader, {"Transpose", "Reshape"})) leave_unsmoothed(key_of(*reader));
    }
  }

  Graph& graph_;
  Plan& plan_;
  Editor editor_;
  const GraphIndex& index_;
  std::set<std::string> finite_masks_;
};

}  // namespace

void make_attention_fusable(Graph& graph, Plan& plan, HalfNodes& halves) {
  AttentionEditor(graph, plan, halves).run();
}

}  // namespace trtdyno::precision
