#pragma once

#include "core/reporter.hpp"
#include "core/signature.hpp"
#include "data/images/presets.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::data {

/// The one input that takes images. Rejects a model with none, or with several.
const Port& find_image_input(const std::vector<Port>& inputs);

/// Settles how images become `input`, from `base`, what the input tells and the options.
/// Fills in the free dimensions of the input's shape, but for the batch.
Preprocessing settle_preprocessing(Preprocessing base, const ImageOptions& options, Port& input,
                                   const Reporter& reporter);

/// Its height and width; empty if either is free.
Shape size_taken(const Port& input, const ImageOptions& options);

/// DETR's `pixel_mask` and RT-DETR's `orig_target_sizes`, which follow from the image.
bool accompanies_image(const Port& input);
/// One image's row of such an input. With it, boxes come in the input's pixels.
Tensor companion_of(const Port& input, const Geometry& geometry);
/// Its shape, beside an image that becomes this height and width.
Shape companion_shape(const Port& input, const Shape& size);

}  // namespace trtdyno::data
