// TensorRT 8.5 writes an INT8 product's result in FP32 unless a Q follows it, and moving those
// bytes costs more than the product gains.
#include "core/cast.hpp"
#include "precision/editor.hpp"
#include "precision/layer_weights.hpp"

namespace trtdyno::precision {
namespace {

/// Over a channel's likely peak. Each channel has all the levels to itself, so it can spare one
/// bit.
constexpr float kHeadroom = 2;
/// No activation is spelled out in more.
constexpr int kMostSteps = 10;

bool activates_for_a_layer(const std::string& value, const GraphIndex& index, const Plan& plan,
                           int steps) {
  return std::ranges::any_of(index.readers(value), [&](const Node* reader) {
    if (is_op(reader, {"MatMul"})) return plan.nodes.at(key_of(*reader)).quantised;
    return steps > 0 && is_op(reader, {"Add", "Mul", "Div", "Gelu", "Relu"}) &&
           activates_for_a_layer(reader->output(0), index, plan, steps - 1);
  });
}

bool joins_a_shortcut(const std::string& value, const GraphIndex& index) {
  const auto is_constant = [&](const std::string& term) { return index.constant(term) != nullptr; };
  return std::ranges::any_of(index.readers(value), [&](const Node* reader) {
    return is_op(reader, {"Add"}) && std::ranges::none_of(reader->input(), is_constant);
  });
}

class ResultQuantiser {
 public:
  ResultQuantiser(Graph& graph, Plan& plan, HalfNodes& halves)
      : graph_(graph), plan_(plan), editor_(graph, plan, halves), index_(editor_.index()) {}

  void run() {
    for (const Node& node : graph_.proto().graph().node()) {
      if (is_op(&node, {"MatMul"}) && plan_.nodes.at(key_of(node)).quantised &&
          plan_.result_peaks.contains(key_of(node)) && LayerWeights::form_of(node, index_))
        quantise(node, plan_.result_peaks.at(key_of(node)));
    }
    editor_.commit();
  }

 private:
  /// A product that reads it has a Q/DQ of its own.
  bool suits(const std::string& result) const {
    const auto may_read = [&](const Node* reader) {
      return editor_.is_in_main_graph(reader) &&
             !is_op(reader, {"MatMul", "Gemm", "Conv", "ConvTranspose"});
    };
    return !index_.is_output(result) && std::ranges::all_of(index_.readers(result), may_read) &&
           (joins_a_shortcut(result, index_) ||
            activates_for_a_layer(result, index_, plan_, kMostSteps));
  }

  /// A Q has one scale, so each channel's range goes into the weights, and a Mul takes it back.
  void quantise(const Node& layer, std::vector<float> ranges) {
    const std::int64_t outputs = std::ssize(ranges);
    const std::optional<Bias> bias = bias_of(layer, index_, outputs);
    const std::string& result = key_of(bias ? *bias->node : layer);
    if (weights_of(layer, index_)->dims(1) != outputs || !suits(result)) return;
    const Tensor shifts = bias ? graph_.read(*index_.constant(bias->node->input(bias->place)))
                               : Tensor(DType::float32, {outputs});
    std::ranges::transform(ranges, floats_in(shifts), ranges.begin(), [](float peak, float shift) {
      const float range = kHeadroom * peak + std::abs(shift);
      return std::isnormal(range) ? range : 1;
    });
    const auto divide = [ranges](Tensor tensor) {
      for (std::size_t at = 0; float& value : floats_in(tensor))
        value /= ranges[at++ % ranges.size()];
      return tensor;
    };
    editor_.change_constant(layer, 1, divide);
    if (bias) editor_.change_constant(*bias->node, bias->place, divide);
    Tensor gains(DType::float32, {outputs}, std::as_bytes(std::span(ranges)));
    plan_.restoring_gains.insert(editor_.multiply_for_all(result, std::move(gains)));
    plan_.ranges[result] = 1;
    plan_.rescaled.insert({key_of(layer), result});
  }

  Graph& graph_;
  Plan& plan_;
  Editor editor_;
  const GraphIndex& index_;
};

}  // namespace

void quantise_results(Graph& graph, Plan& plan, HalfNodes& halves) {
  ResultQuantiser(graph, plan, halves).run();
}

}  // namespace trtdyno::precision
