#pragma once

#include "data/images/image.hpp"
#include "trtdyno/result/preprocessing.hpp"

namespace trtdyno::data {

/// One `row` of a model's output as an image: the inverse of `how`'s values, clipped and rounded to
/// 8 bits. Grey fills all three channels. Nothing if a value is NaN. Rejects what is no image.
std::optional<Image> image_in(const Tensor& output, std::size_t row, const Preprocessing& how);

/// 1 or 3.
std::size_t channels_in(const Tensor& output, const Preprocessing& how);

}  // namespace trtdyno::data
