
#include "rewrite/folding.hpp"
#include "rewrite/repair/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {

// ONNX Runtime's Attention and MultiHeadAttention, without a cache of the past.
namespace {

/// 0, 1, 2 and so on, for each token.
std::string token_places(Rewriter& next, const std::string& tokens) {
  const std::string shape = next.add("Shape", {tokens});
  const std::string count = next.add("Gather", {shape, next.scalar(1, shape)});
  return next.add("Range", {next.scalar(0, shape), count, next.scalar(1, shape)});
}

/// Where a query may not look. `mask` has each sample's length, or a flag for each key or pair.
std::string hidden_by(Rewriter& next, const std::string& mask, const std::string& keys) {
  const std::size_t rank = next.shape_of(mask).value_or(Shape()).size();
  if (rank == 1) {
    const std::string lengths =
        unsqueeze(next, cast_to(next, mask, onnx::TensorProto::INT64), {1, 2, 3});
    return next.add("GreaterOrEqual", {token_places(next, keys), lengths});
  }
  return with_number(next, "Equal", unsqueeze(next, mask, rank == 2 ? Shape{1, 2} : Shape{1}), 0);
}

/// `parts` are the queries, the keys and the values, each [batch, tokens, channels].
void attend(const Node& node, const Names& parts, const std::string& mask, const std::string& bias,
            Rewriter& next) {
  const std::int64_t heads = int_attribute(node, "num_heads", 1);
  std::int64_t width = 0;
  Names split(3);
  for (const std::size_t part : {2U, 1U, 0U}) {
    const Shape shape = next.shape_of(parts[part]).value_or(Shape());
    if (shape.size() != 3 || heads < 1 || shape[2] < heads) return;
    width = shape[2] / heads;
    split[part] = transpose(next, reshape(next, parts[part], {0, 0, heads, width}),
                            part == 1 ? Shape{0, 2, 3, 1} : Shape{0, 2, 1, 3});
  }
  const double scale = real_of(node, "scale", 0);
  std::string scores = plus(next,
                            with_number(next, "Mul", next.add("MatMul", {split[0], split[1]}),
                                        scale != 0 ? scale : 1 / std::sqrt(width)),
                            bias);
  const auto hide = [&](const std::string& hidden) {
    scores = next.add("Add",
                      {scores, with_number(next, "Mul", cast_to(next, hidden, next.type_of(scores)),
                                           real_of(node, "mask_filter_value", -10000))});
  };
  if (!mask.empty()) hide(hidden_by(next, mask, parts[1]));
  if (int_attribute(node, "unidirectional", 0) != 0)
    hide(next.add("Greater", {token_places(next, parts[1]),
                              unsqueeze(next, token_places(next, parts[0]), {1})}));
  const std::string mixed =
      next.add("MatMul", {next.add("Softmax", {scores}, {attribute("axis", -1)}), split[2]});
  const std::int64_t channels = next.shape_of(parts[2]).value_or(Shape(3))[2];
  next.finish("Reshape", {transpose(next, mixed, {0, 2, 1, 3}), next.integers({0, 0, channels})});
}

/// The next `size` columns of a weight, from `start` on.
std::string columns_of(Rewriter& next, const std::string& weights, std::int64_t start,
                       std::int64_t size) {
  return weights.empty() ? ""
                         : add_folded(next, "Slice",
                                      {weights, next.integers({start}),
                                       next.integers({start + size}), next.integers({-1})});
}

}  // namespace

void split_fused_attention(const Node& node, Rewriter& next) {
  if (!is_runtime_op(&node, {"Attention", "MultiHeadAttention"}) || !is_lacking(node, next)) return;
  const bool projects = node.op_type() == "Attention";
  const std::string mask = operand(node, projects ? 3 : 4);
  const std::size_t mask_rank = next.shape_of(mask).value_or(Shape()).size();
  if (!operand(node, projects ? 4 : 6).empty() || !result(node, 1).empty() ||
      int_attribute(node, "do_rotary", 0) != 0 ||
      (!mask.empty() && (mask_rank < 1 || mask_rank > 3)))
    return;
  Names parts;
  for (std::int64_t start = 0; parts.size() < 3;) {
    const Shape shape = next.shape_of(operand(node, projects ? 1 : static_cast<int>(parts.size())))
                            .value_or(Shape());
    if (shape.empty()) return;
    Shape sizes = list_of(node, "qkv_hidden_sizes");
    sizes.resize(3, projects ? shape.back() / 3 : shape.back());
    const std::int64_t size = sizes[parts.size()];
    const std::string plain =
        projects ? next.add("MatMul", {node.input(0), columns_of(next, node.input(1), start, size)})
                 : node.input(static_cast<int>(parts.size()));
    parts.push_back(
        plus(next, plain, columns_of(next, operand(node, projects ? 2 : 3), start, size)));
    start += size;
  }
  attend(node, parts, mask, operand(node, 5), next);
}

}  // namespace trtdyno::rewrite
