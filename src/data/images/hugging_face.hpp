#pragma once

#include "core/json.hpp"
#include "trtdyno/result/preprocessing.hpp"

namespace trtdyno::data {

/// What an image processor of transformers does, with its class's defaults for whatever `config`
/// leaves out. `model_type` names the class where the configuration does not.
/// Rejects a class that is not known.
Preprocessing from_hugging_face(Json config, const std::string& model_type);

/// One number, or a list of them.
std::vector<double> numbers_in(const Json& json);
/// The side to resize to, of which a crop of `side` is this `share`.
std::int64_t before_crop(std::int64_t side, double share);

}  // namespace trtdyno::data
