#pragma once

#include "backends/tensorrt/installation.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::tensorrt {

/// Loads the stock plugins and those in `options`, each once in a process.
/// Rejects a library that is missing or cannot be loaded.
void load_plugins(Installation& trt, const BackendOptions& options);

}  // namespace trtdyno::tensorrt
