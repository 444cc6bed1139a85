#pragma once

#include <string>
#include <vector>

#include "command.hpp"

namespace trtdyno::cli {

/// Reads `FILE` or `FILE@option=value,flag`. A file that exists under the whole name wins.
ModelLine split_operand(const std::string& operand, const Command& command);

/// Rejects a name that is no option of `command`, or one that only the whole command takes.
const Option& per_model_option(const Command& command, const std::string& name,
                               const std::string& source);

/// `shared`, with a model's `own` options in place of those of the same name.
std::vector<Argument> override_with(std::vector<Argument> shared, const std::vector<Argument>& own);

}  // namespace trtdyno::cli
