#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/recipe.hpp"

namespace trtdyno::runtime {

/// A member of a Recipe, as text.
struct RecipeMember {
  /// Nothing while it has its default. A flag that is on is empty.
  std::function<std::optional<std::string>(const Recipe&)> spell;
  /// Sets it, or adds to it, from one use of `flag`. Rejects a value that it cannot read.
  std::function<void(Recipe&, const std::string& flag, const std::string& value)> read;
};

struct RecipeOption {
  std::string name;        ///< On the command line, without the dashes.
  std::string value_name;  ///< Empty for a flag. Ends in "..." if the option may be repeated.
  std::string help;
  RecipeMember member;
};

/// The parts of `--help`. Only code can give a callback.
enum class RecipePart { precision, rewrite, target, calibration, network, builder, callbacks };

/// Each member of a Recipe is declared here, once. The command line, Python's keywords, results,
/// manifests, the engine cache's key and the refusal of options all come from this.
const std::map<RecipePart, std::vector<RecipeOption>>& recipe_options();

/// Values by the options' names. A flag's value is empty.
using OptionValues = std::map<std::string, std::string>;

/// Every member of `recipe` that differs from its default.
OptionValues options_of(const Recipe& recipe);

/// "--opt-level 5 --sparsity".
std::string spell_options(const OptionValues& options);

bool has_callbacks(const Recipe& recipe);

}  // namespace trtdyno::runtime
