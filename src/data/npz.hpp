#pragma once

#include <string>

#include "core/bytes.hpp"
#include "trtdyno/tensor.hpp"

namespace trtdyno::data {

bool is_zip(ByteView bytes);

/// Reads numpy.savez's and numpy.savez_compressed's files. `label` is for messages.
TensorMap decode_npz(ByteView bytes, const std::string& label);

std::string encode_npz(const TensorMap& tensors);

}  // namespace trtdyno::data
