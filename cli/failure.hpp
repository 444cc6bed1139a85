#pragma once

#include <exception>
#include <string>

#include "command.hpp"

namespace trtdyno::cli {

struct Failure {
  std::string message;
  ExitStatus status;
};

/// Describes the exception being handled. `words` are the command line, to show a mended one; none
/// if that would mislead.
Failure current_failure(const Names& words);

}  // namespace trtdyno::cli
