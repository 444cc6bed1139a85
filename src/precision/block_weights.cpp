// Weights alone in INT4, with a scale for each block of a product's depth.
#include "core/cast.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "graph/traversal.hpp"
#include "precision/layer_weights.hpp"

namespace trtdyno::precision {
namespace {

constexpr float kLowestLevel = -8;
constexpr float kHighestLevel = 7;

struct Blocks {
  Tensor levels{DType::int4, {}};
  Tensor scales{DType::float32, {}};
};

/// Clips by the error in the output: `power` is that of each weight's input. Where that is not
/// known, a large weight may be the one that matters, and none is clipped.
float scale_of_least_error(const LayerWeights::Row& block, const LayerWeights::Row& power,
                           const Plan& plan) {
  const float peak = std::max(block.maxCoeff(), block.minCoeff() * kHighestLevel / kLowestLevel);
  std::pair<float, float> best{INFINITY, 1};
  const int steps = plan.powers.empty() ? 1 : 10;
  for (int step = -2; step < steps; ++step) {
    // The scale is stored in 16 bits, of which BF16 keeps the fewest.
    const auto scale =
        static_cast<float>(Eigen::bfloat16(scale_for(peak * (1 - 0.035 * step), plan)));
    const auto rounded = (block / scale).rint().max(kLowestLevel).min(kHighestLevel) * scale;
    best = std::min(best, {((rounded - block).square() * power).sum(), scale});
  }
  return best.second;
}

Blocks quantise_in_blocks(const Tensor& stored, LayerWeights::Form form,
                          const std::vector<float>& power, const Plan& plan) {
  LayerWeights weights(stored, form);
  const Eigen::Index size = block_size_for(std::ssize(power));
  Shape shape = stored.shape();
  shape[form.transposed ? 0 : 1] /= size;
  LayerWeights scales(Tensor(DType::float32, shape), form);
  on_all_cores(static_cast<std::size_t>(weights.matrix.rows()), [&](std::size_t at) {
    const auto row = static_cast<Eigen::Index>(at);
    for (Eigen::Index first = 0; first < weights.matrix.cols(); first += size) {
      auto block = weights.matrix.row(row).segment(first, size);
      const float scale = scales.matrix(row, first / size) =
          scale_of_least_error(block, as_row(power).segment(first, size), plan);
      block = (block / scale).rint().max(kLowestLevel).min(kHighestLevel);
    }
  });
  Blocks blocks{Tensor(DType::int4, stored.shape()), scales.to_tensor()};
  const Tensor levels = weights.to_tensor();
  for (std::size_t at = 0; const float level : floats_in(levels)) {
    blocks.levels.bytes()[at / 2] |=
        (static_cast<std::byte>(static_cast<int>(level)) & std::byte{0xF}) << (at % 2 * 4);
    ++at;
  }
  return blocks;
}

}  // namespace

std::int64_t block_size_for(std::int64_t depth) {
  // TensorRT 10 takes 64 and 128, and TensorRT-RTX smaller ones too.
  for (const std::int64_t size : {64, 32}) {
    if (depth % size == 0) return size;
  }
  return 0;
}

void insert_block_weights(Graph& graph, const Plan& plan, HalfNodes& halves) {
  GraphIndex index(graph);
  onnx::GraphProto& main = *graph.proto().mutable_graph();
  const auto add_constant = [&](const std::string& name, Tensor value) {
    onnx::TensorProto& tensor = *main.add_initializer();
    tensor.set_name(index.fresh_name(name));
    graph.write(tensor, std::move(value));
    return tensor.name();
  };
  google::protobuf::RepeatedPtrField<Node> nodes;
  for (const Node* layer : index.nodes()) {
    const auto form = LayerWeights::form_of(*layer, index);
    if (!form || !plan.nodes.at(key_of(*layer)).quantised) continue;
    const std::string weights = layer->input(1);
    const auto seen = plan.powers.find(layer->input(0));
    auto [levels, scales] =
        quantise_in_blocks(graph.read(*index.constant(weights)), *form,
                           seen != plan.powers.end() && seen->second.size() == form->inputs
                               ? seen->second
                               : std::vector<float>(form->inputs, 1),
                           plan);
    const std::string output = index.fresh_name(weights + "_dq");
    Node& node = *nodes.Add() =
        graph::make_node("DequantizeLinear",
                         {add_constant(weights + "_int4", std::move(levels)),
                          add_constant(weights + "_scale", std::move(scales))},
                         output);
    graph::set_int_attribute(node, "axis", form->transposed ? 0 : 1);
    graph::set_int_attribute(node, "block_size",
                             block_size_for(static_cast<std::int64_t>(form->inputs)));
    index.declare(main, output, onnx::TensorProto::FLOAT, weights);
    if (halves.contains(key_of(*layer))) halves.insert(output);
    const_cast<Node*>(layer)->set_input(1, output);
  }
  if (nodes.empty())
    reject(
        "nothing in the model can be in INT4: that takes products with constant weights, whose "
        "depth is a multiple of 32; use fp16");
  for (Node& node : *main.mutable_node()) *nodes.Add() = std::move(node);
  main.mutable_node()->Swap(&nodes);
}

}  // namespace trtdyno::precision
