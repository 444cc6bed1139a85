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
  const auto mask = std::ranges::find_if(inputs, [](const auto& entry) {
    return entry.second.shape().size() == 2 && names_attention_mask(lowercase(entry.first));
  });
  const Shape& shape = value.shape();
  if (mask == inputs.end() || shape.size() < 2 || shape.size() > 3 || value.size() == 0 ||
      value.size() != mask->second.size() * static_cast<std::size_t>(shape.back()))
    return std::nullopt;
  const Shape& tokens = mask->second.shape();
  const Padding padding(inputs, "",
                        shape.size() == 3 ? shape : Shape{tokens[0], tokens[1], shape.back()});
  const std::size_t width = value.bytes().size() / mask->second.size();
  std::vector<std::byte> kept;
  for (std::size_t token = 0; token < mask->second.size(); ++token) {
    const auto row = value.bytes().subspan(token * width, width);
    if (!padding.covers(token * static_cast<std::size_t>(shape.back())))
      kept.insert(kept.end(), row.begin(), row.end());
  }
  if (kept.size() == value.bytes().size()) return std::nullopt;
  return Tensor(value.dtype(), {static_cast<std::int64_t>(kept.size() / width), shape.back()},
                kept);
}

}  // namespace trtdyno::tasks
