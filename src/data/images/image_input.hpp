#pragma once

#include "core/signature.hpp"
#include "data/images/presets.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::data {

/// The one input that takes images. Rejects a model with none, or with several.
const Port& find_image_input(const std::vector<Port>& inputs);

/// Settles how images become `input`, from `base`, what the input tells and the options.
/// Fills in the free dimensions of the input's shape, but for the batch.
Preprocessing settle_preprocessing(Preprocessing base, const ImageOptions& options, Port& input);

}  // namespace trtdyno::data
