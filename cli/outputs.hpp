#pragma once

#include <vector>

#include "command.hpp"

namespace trtdyno::cli {

/// Rejects, before any work, an output that cannot be written, or that names one of the command's
/// inputs or another output.
void check_outputs(const Invocation& invocation, const Settings& settings);

/// Rejects an output that names one of `inputs`.
void protect(const Settings& settings, const std::vector<fs::path>& inputs);

/// The same for `operands` and every file that `settings` read.
void protect_inputs(const Settings& settings, const Names& operands);

/// Reads a model, and protects its external weights from being overwritten.
Model open_model(const fs::path& path, const Settings& settings);

}  // namespace trtdyno::cli
