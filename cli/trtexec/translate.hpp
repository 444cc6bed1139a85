#pragma once

#include "core/signature.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"
#include "trtexec/flags.hpp"
#include "trtexec/host.hpp"
#include "trtexec/log.hpp"

namespace trtdyno::cli::trtexec {

/// Our options for trtexec's flags, but for the shapes of an engine file.
Options options_for(const Flags& flags, const Host& host, const Model& model, Log& log);

/// Sets `inputs` from --shapes and --loadInputs. A shape that is still free becomes 1, with a
/// warning, unless `keeps_optimum` and the engine's profile has one.
void add_run_shapes(const Flags& flags, const std::vector<Port>& ports, bool keeps_optimum,
                    InputOptions& inputs, Log& log);

}  // namespace trtdyno::cli::trtexec
