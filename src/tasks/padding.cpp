#include "tasks/padding.hpp"

#include "core/dtype.hpp"
#include "core/text.hpp"

namespace trtdyno::tasks {
namespace {

/// Other masks, as for inpainting, mark what matters most.
bool names_attention_mask(const std::string& name) {
  return name == "mask" || contains(name, "attention_mask") || contains(name, "attn_mask") ||
         contains(name, "input_mask");
}

/// Hidden states have their tokens second, and keys and values third.
std::optional<std::size_t> token_axis(const std::string& output, const Shape& shape,
                                      const Shape& mask) {
  if (mask.size() != 2 || shape.size() < 2 || shape.size() > 4 || shape[0] != mask[0])
    return std::nullopt;
  if (shape.size() == 2 && !output.starts_with("start") && !output.starts_with("end"))
    return std::nullopt;
  const std::size_t axis = shape.size() == 4 ? 2 : 1;
  return shape[axis] == mask[1] ? std::optional(axis) : std::nullopt;
}

const Tensor* attention_mask(const TensorMap& inputs) {
  const auto mask = std::ranges::find_if(inputs, [](const auto& entry) {
    return entry.second.shape().size() == 2 && names_attention_mask(lowercase(entry.first));
  });
  return mask == inputs.end() ? nullptr : &mask->second;
}

/// `value` is read as having `shape`, whose last axis is a token's row.
std::optional<Tensor> rows_of_tokens(const TensorMap& inputs, const Tensor& value,
                                     const Shape& shape) {
  const Padding padding(inputs, "", shape);
  const auto elements = static_cast<std::size_t>(shape.back());
  const std::size_t width = value.bytes().size() / value.size() * elements;
  std::vector<std::byte> kept;
  for (std::size_t row = 0; row < value.size() / elements; ++row) {
    const auto bytes = value.bytes().subspan(row * width, width);
    if (!padding.covers(row * elements)) kept.insert(kept.end(), bytes.begin(), bytes.end());
  }
  if (kept.size() == value.bytes().size()) return std::nullopt;
  return Tensor(value.dtype(), {static_cast<std::int64_t>(kept.size() / width), shape.back()},
                kept);
}

}  // namespace

Padding::Padding(const TensorMap& inputs, const std::string& output, const Shape& shape) {
  for (const auto& [name, mask] : inputs) {
    const std::optional<std::size_t> axis = token_axis(output, shape, mask.shape());
    if (!axis || !names_attention_mask(lowercase(name)) || element_count(shape) == 0) continue;
    std::vector<bool> padded;
    for (std::size_t index = 0; index < mask.size(); ++index) {
      // An additive mask has 0 for what counts.
      if (mask.get(index) != 0 && mask.get(index) != 1) return;
      padded.push_back(mask.get(index) == 0);
    }
    if (std::ranges::count(padded, false) == 0) return;
    padded_ = std::move(padded);
    tokens_ = static_cast<std::size_t>(shape[*axis]);
    row_ = element_count({shape.begin() + 1, shape.end()});
    token_ = element_count({shape.begin() + static_cast<std::ptrdiff_t>(*axis) + 1, shape.end()});
    return;
  }
}

std::optional<Tensor> without_padding(const TensorMap& inputs, const Tensor& value) {
  const Tensor* const mask = attention_mask(inputs);
  const Shape& shape = value.shape();
  if (mask == nullptr || shape.size() < 2 || shape.size() > 3 || value.size() == 0 ||
      value.size() != mask->size() * static_cast<std::size_t>(shape.back()))
    return std::nullopt;
  const Shape& tokens = mask->shape();
  return rows_of_tokens(inputs, value,
                        shape.size() == 3 ? shape : Shape{tokens[0], tokens[1], shape.back()});
}

std::optional<Tensor> without_padding(const TensorMap& inputs, const Tensor& value, int axis) {
  const Tensor* const mask = attention_mask(inputs);
  const Shape& shape = value.shape();
  if (mask == nullptr || mask->size() == 0 || shape.size() < 3 || value.size() == 0 ||
      shape.front() % mask->shape().front() != 0)
    return std::nullopt;
  const auto count = [](auto first, auto last) {
    return static_cast<std::int64_t>(element_count({first, last}));
  };
  const std::int64_t batch = mask->shape().front();
  const auto tokens = shape.end() + axis;
  return rows_of_tokens(
      inputs, value,
      {batch, count(shape.begin(), tokens) / batch, *tokens, count(tokens + 1, shape.end())});
}

}  // namespace trtdyno::tasks
