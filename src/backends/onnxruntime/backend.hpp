#pragma once

#include <memory>

#include "runtime/backend.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::ort {

/// "ort-cuda" if `cuda`, or else "ort-cpu". Throws BackendError if it cannot work here.
std::shared_ptr<runtime::Backend> open_backend(bool cuda, const Options& options,
                                               const Reporter& reporter);

}  // namespace trtdyno::ort
