#pragma once

#include <memory>

#include "backends/tensorrt/release.hpp"
#include "runtime/backend.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::tensorrt {

/// `to_run` is false for a backend that will only build, which may then need no GPU.
/// Throws LibraryAbsent if the family is not installed, and BackendError if it cannot work here.
std::shared_ptr<runtime::Backend> open_backend(Family family, bool to_run, const Options& options,
                                               const Reporter& reporter);

}  // namespace trtdyno::tensorrt
