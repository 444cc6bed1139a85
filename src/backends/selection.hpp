#pragma once

#include <memory>
#include <string>

#include "backends/kinds.hpp"
#include "runtime/backend.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::backends {

enum class Purpose { run, build };

/// From the options or the environment; "auto" if neither has one.
std::string chosen_name(const BackendOptions& options);

/// The command or step that installs a backend.
std::string how_to_get(const std::string& backend);

/// Opens the backend that the options name, or the best one for `model`, which may be null, and
/// says which. Rejects options that the backend has no use for.
///
/// "auto" never takes the CPU on a machine that has an NVIDIA GPU.
std::shared_ptr<runtime::Backend> open_backend(const Options& options, Purpose purpose,
                                               const runtime::ModelData* model,
                                               const Reporter& reporter);

}  // namespace trtdyno::backends
