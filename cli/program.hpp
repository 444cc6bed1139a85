#pragma once

#include <string>
#include <vector>

namespace trtdyno::cli {

/// The whole program. `arguments` leaves out its name. Returns the exit status.
int run_program(const std::vector<std::string>& arguments) noexcept;

}  // namespace trtdyno::cli
