#pragma once

#include "core/files.hpp"
#include "precision/statistics.hpp"

namespace trtdyno::precision {

/// Reads either format, by its content. Rejects any other file, and a later format.
Calibration read_calibration(const fs::path& path);

/// Whether the name ends in ".json". Any other is written as TensorRT's cache.
bool is_own_format(const fs::path& path);
/// In the format that the name asks for.
std::string encode_calibration(const fs::path& path, const Calibration& calibration);

}  // namespace trtdyno::precision
