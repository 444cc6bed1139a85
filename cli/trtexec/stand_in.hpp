#pragma once

#include "core/text.hpp"

namespace trtdyno::cli::trtexec {

/// `trtdyno trtexec`. As there, the exit status is 0 or 1.
int run(const Names& words);

}  // namespace trtdyno::cli::trtexec
