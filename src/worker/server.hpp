#pragma once

#include "core/files.hpp"

namespace trtdyno::worker {

/// Answers requests on standard input, and ends the process when that closes. Its files go to
/// `folder`, or else to a temporary one.
[[noreturn]] void serve(const fs::path& folder);

}  // namespace trtdyno::worker
