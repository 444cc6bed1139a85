#pragma once

#include "core/text.hpp"

namespace trtdyno {

/// What starts another `trtdyno` with the drivers that this process has.
Names own_command();
/// What runs a module of trtdyno's Python package, as `python3 -m` does.
Names python_command(const std::string& module);

/// For a process that is itself Python. A module's name is added to `runner`.
void set_python_runner(Names runner);

}  // namespace trtdyno
