#pragma once

#include "trtdyno/recipe.hpp"
#include "trtexec/flags.hpp"
#include "trtexec/host.hpp"

namespace trtdyno::cli::trtexec {

/// The parser's and the builder's options, but for those that depend on the model's tensors.
Recipe recipe_for(const Flags& flags, const Host& host);

}  // namespace trtdyno::cli::trtexec
