#include "precision/attention.hpp"

#include "precision/steps.hpp"

namespace trtdyno::precision {
namespace {

/// TensorRT fuses INT8 attention on 128 tokens. On 197, it adds copies instead.
constexpr std::int64_t kAlignment = 16;
/// Probabilities have 127 levels, so with more keys an even spread rounds to 0. Short calibration
/// texts would not show that.
constexpr std::int64_t kMostKeys = 128;
/// Scaling, masks, biases and reshaping take no more nodes than this.
constexpr int kMostSteps = 8;

bool is_computed_product(const Node* node, const GraphIndex& index) {
  const auto is_computed = [&](const std::string& value) {
    return index.is_float(value) && index.constant(value) == nullptr;
  };
  return is_op(node, {"MatMul"}) && std::ranges::all_of(node->input(), is_computed);
}

const Node* product_before(const std::string& value, const GraphIndex& index, int steps) {
  const Node* const node = index.producer(value);
  if (is_computed_product(node, index)) return node;
  if (steps == 0 ||
      !is_op(node, {"Add", "Mul", "Div", "Where", "Reshape", "Flatten", "Cast", "Identity"}))
    return nullptr;
  for (const std::string& input : node->input()) {
    if (const Node* const product = product_before(input, index, steps - 1)) return product;
  }
  return nullptr;
}

/// These steps keep a value between 0 and 1. PyTorch's Where clears the rows that are all masked.
const Node* softmax_before(const std::string& value, const GraphIndex& index) {
  const Node* const node = index.producer(value);
  if (is_op(node, {"Reshape", "Cast", "Identity", "Dropout"}))
    return softmax_before(node->input(0), index);
  if (is_op(node, {"Where"}) && is_op(index.producer(node->input(0)), {"IsNaN"}))
    return softmax_before(node->input(2), index);
  return is_op(node, {"Softmax"}) ? node : nullptr;
}

/// What the nearest layer before the value reads, or else the model's input.
std::string before_projection(const std::string& value, const GraphIndex& index) {
  const Node* const node = index.producer(value);
  if (node == nullptr || node->input().empty()) return value;
  if (weights_of(*node, index) != nullptr) return node->input(0);
  const bool follows_bias = node->input_size() > 1 && index.constant(node->input(0)) != nullptr;
  return before_projection(node->input(follows_bias ? 1 : 0), index);
}

/// The last two extents, or nothing if they are not known.
Shape matrix_of(const std::string& value, const std::map<std::string, Shape>& shapes) {
  const auto found = shapes.find(value);
  if (found == shapes.end() || found->second.size() < 2) return {};
  return {found->second.end() - 2, found->second.end()};
}

}  // namespace

std::vector<Attention> find_attention(const GraphIndex& index) {
  std::vector<Attention> all;
  for (const Node* mix : index.nodes()) {
    const Node* const softmax =
        is_computed_product(mix, index) ? softmax_before(mix->input(0), index) : nullptr;
    if (softmax == nullptr) continue;
    if (const Node* const scores = product_before(softmax->input(0), index, kMostSteps))
      all.push_back({scores, softmax, mix});
  }
  return all;
}

bool has_heads(const Attention& attention, const GraphIndex& index) {
  const auto merges = [](const Node* reader) {
    return is_op(reader, {"Transpose", "Reshape", "Shape"});
  };
  const std::string& mixed = attention.mix->output(0);
  return !is_op(index.producer(attention.mix->input(1)), {"MatMul"}) && !index.is_output(mixed) &&
         std::ranges::all_of(index.readers(mixed), merges);
}

bool is_self_attention(const Attention& attention, const GraphIndex& index) {
  return before_projection(attention.scores->input(0), index) ==
         before_projection(attention.scores->input(1), index);
}

std::map<std::string, int> attention_operands(const GraphIndex& index) {
  std::map<std::string, int> axes;
  for (const auto& [scores, softmax, mix] : find_attention(index))
    axes.insert({{scores->input(0), -2}, {scores->input(1), -1}, {mix->input(1), -2}});
  return axes;
}

std::set<std::string> attention_for_int8(const GraphIndex& index,
                                         const std::map<std::string, Shape>& least,
                                         const std::map<std::string, Shape>& most) {
  const auto is_aligned = [&](const std::string& value) {
    const Shape matrix = matrix_of(value, most);
    return !matrix.empty() && matrix == matrix_of(value, least) &&
           std::ranges::all_of(
               matrix, [](std::int64_t size) { return size > 0 && size % kAlignment == 0; });
  };
  std::set<std::string> suited;
  for (const auto& [scores, softmax, mix] : find_attention(index)) {
    if (std::ranges::all_of(scores->input(), is_aligned) && is_aligned(mix->input(1)) &&
        matrix_of(mix->input(1), most).front() <= kMostKeys)
      suited.insert(key_of(*softmax));
  }
  return suited;
}

}  // namespace trtdyno::precision
