#pragma once

#include <map>
#include <optional>
#include <string>

#include "backends/tensorrt/installation.hpp"
#include "backends/tensorrt/precision.hpp"
#include "trtdyno/recipe.hpp"

// From a recipe to what a driver is told. Each rejects what the release does not offer.
namespace trtdyno::tensorrt {

Names network_flags(const Installation& trt, const Typing& typing);

std::map<std::string, bool> parser_flags(const Installation& trt, const Recipe& recipe);

/// Warns of options that the release takes without an error, and was not seen to act on.
void warn_of_idle_options(const Release& release, const Recipe& recipe, const Reporter& reporter);

/// All but the profiles.
BuilderSettings builder_settings(const Installation& trt, const BuilderOptions& options,
                                 const Typing& typing, std::optional<int> dla_core);

}  // namespace trtdyno::tensorrt
