#pragma once

#include <optional>
#include <vector>

#include "trtdyno/tensor.hpp"

namespace trtdyno::tasks {

/// Which elements of an output stand for padded tokens, by the attention mask among the inputs.
class Padding {
 public:
  Padding(const TensorMap& inputs, const std::string& output, const Shape& shape);

  bool covers(std::size_t index) const {
    return !padded_.empty() && padded_[index / row_ * tokens_ + index / token_ % tokens_];
  }

 private:
  /// By row and token. Empty if nothing is known to be padded.
  std::vector<bool> padded_;
  std::size_t tokens_ = 1;
  /// The elements in a row of the batch, and from one token to the next.
  std::size_t row_ = 1;
  std::size_t token_ = 1;
};

/// The other tokens' rows of a value that is [batch, tokens, width] or [batch * tokens, width].
/// Nothing if no token is known to be padded.
std::optional<Tensor> without_padding(const TensorMap& inputs, const Tensor& value);
/// The same for a value whose heads come between its batch and its tokens, which are on `axis`
/// from the end.
std::optional<Tensor> without_padding(const TensorMap& inputs, const Tensor& value, int axis);

}  // namespace trtdyno::tasks
