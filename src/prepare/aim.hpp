#pragma once

#include "rewrite/rewrite.hpp"
#include "runtime/backend.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::prepare {

// What the options ask of the graph's rewriting. Each rejects options that it cannot honour.

/// For a file that is saved, where only the sizes that the user fixed count.
rewrite::Aim aim_for_file(const Model& model, const Options& options);

/// For a backend, with no sizes.
rewrite::Aim aim_for(const Options& options, const runtime::Capabilities& can);

/// The same, with the backend's plugins, for an engine that is built for these `profiles`.
rewrite::Aim aim_for(const Model& model, const Options& options, const runtime::Backend& backend,
                     const std::vector<Profile>& profiles);

/// The least and the most that any of them allows.
Profile enclosing_shapes(const Signature& signature, const std::vector<Profile>& profiles);

}  // namespace trtdyno::prepare
