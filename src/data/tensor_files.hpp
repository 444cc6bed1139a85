#pragma once

#include <vector>

#include "core/files.hpp"
#include "trtdyno/tensor.hpp"

namespace trtdyno::data {

enum class TensorRole { inputs, outputs };

/// Rejects a path whose extension is not .npy, .npz or .json, or whose format cannot hold so many
/// tensors and iterations.
void check_tensor_file(const fs::path& path, std::size_t tensors, std::size_t iterations);

/// Whether the extension is one of those.
bool is_tensor_file(const fs::path& path);

/// Each iteration's tensors. The one tensor of a .npy file has an empty name.
std::vector<TensorMap> read_tensor_file(const fs::path& path);

/// Writes atomically, in the format that the extension names.
void write_tensor_file(const fs::path& path, const std::vector<TensorMap>& iterations,
                       TensorRole role);

}  // namespace trtdyno::data
