#pragma once

#include <exception>
#include <string>

#include "command.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::cli {

struct Failure {
  std::string message;
  ExitStatus status;
  /// Of a check that failed.
  std::optional<Result> result;
};

/// Describes the exception being handled. `words` are the command line, to show a mended one; none
/// if that would mislead.
Failure current_failure(const Names& words);

}  // namespace trtdyno::cli
