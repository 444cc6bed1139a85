#pragma once

#include <vector>

#include "model_line.hpp"

namespace trtdyno::cli {

/// The models in a suite file, with paths made relative to the file. See docs/formats.md.
std::vector<ModelLine> read_suite(const fs::path& path, const Command& command);

}  // namespace trtdyno::cli
