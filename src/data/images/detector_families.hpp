// What a detector's family says of its head and of its preprocessing.
#pragma once

#include "data/images/presets.hpp"

namespace trtdyno::data {

const Names& decoder_names();

/// The decoder that the model's metadata or outputs leave no doubt of; else empty.
std::string stated_decoder(const PreprocessingHints& hints);

/// "detr" stands for RT-DETR and RF-DETR too. Gives the one that the model's ports point to.
std::string exact_decoder(const std::string& decoder, const Signature& signature);

/// What the family's own library does before the model.
Preprocessing family_preprocessing(const std::string& decoder, const Signature& signature);

/// As torchvision has them: the boxes of one image, with no batch axis.
bool gives_unbatched_boxes(const Signature& signature);

}  // namespace trtdyno::data
