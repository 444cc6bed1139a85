#pragma once

#include <string>
#include <vector>

namespace trtdyno::cli {

/// The whole program. `words` start with the name that it was called by. Returns the exit status.
int run_program(const std::vector<std::string>& words) noexcept;

}  // namespace trtdyno::cli
