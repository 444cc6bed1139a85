#pragma once

#include <memory>

#include "runtime/backend.hpp"
#include "trtdyno/error.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::ort {

/// ONNX Runtime is there, but in no build that runs on this GPU.
class NoCudaProvider : public BackendError {
 public:
  using BackendError::BackendError;
};

/// "ort-cuda" if `cuda`, or else "ort-cpu". Throws BackendError if it cannot work here.
std::shared_ptr<runtime::Backend> open_backend(bool cuda, const Options& options,
                                               const Reporter& reporter);

}  // namespace trtdyno::ort
