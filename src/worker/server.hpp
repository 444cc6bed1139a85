#pragma once

#include "core/files.hpp"

namespace trtdyno::worker {

/// Answers requests on standard input, and ends the process when that closes. It keeps its timing
/// caches in `folder`, and its other files in a temporary folder inside that. With no `folder`, all
/// are temporary.
[[noreturn]] void serve(const fs::path& folder);

}  // namespace trtdyno::worker
