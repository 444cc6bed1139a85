#pragma once

#include <map>
#include <string>

#include "trtdyno/recipe.hpp"

namespace trtdyno::runtime {

/// Values by the options' command-line names, without the dashes. A flag's value is empty.
using OptionValues = std::map<std::string, std::string>;

/// Every member of `recipe` that differs from its default. Results, manifests, the engine cache's
/// key and the refusal of options all rest on this, so a new member must be added here.
OptionValues options_of(const Recipe& recipe);

/// "--opt-level 5 --sparsity".
std::string spell_options(const OptionValues& options);

bool has_callbacks(const Recipe& recipe);

}  // namespace trtdyno::runtime
