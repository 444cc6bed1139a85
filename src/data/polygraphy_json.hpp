#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trtdyno/tensor.hpp"

// Polygraphy's files of tensors, which hold one set of them for each iteration.
namespace trtdyno::data {

/// Reads an inputs file, or an outputs file with one runner. `label` is for messages.
std::vector<TensorMap> decode_polygraphy(std::string_view text, const std::string& label);

/// What `polygraphy run --load-inputs` reads.
std::string encode_polygraphy_inputs(const std::vector<TensorMap>& iterations);

/// What `polygraphy run --load-outputs` reads.
std::string encode_polygraphy_outputs(const std::vector<TensorMap>& iterations);

}  // namespace trtdyno::data
