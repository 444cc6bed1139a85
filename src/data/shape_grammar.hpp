#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.hpp"
#include "trtdyno/recipe.hpp"

// trtexec's grammar for shapes: `a:1x3x224x224,'b:0':1x8,c:scalar`. A name ends at the last colon
// and may be in single quotes. Each function takes every value that `option` was given.
namespace trtdyno::data {

/// Splits at the commas that are not inside single quotes.
Names split_entries(std::string_view spec);

/// The `NAME:VALUE` pairs, with their values unread. Rejects a name that comes twice.
std::map<std::string, std::string> parse_named(std::string_view option, const Names& specs,
                                               std::string_view example);

/// Names with no values.
Names parse_names(std::string_view option, const std::string& spec);

std::map<std::string, Shape> parse_shapes(std::string_view option, const Names& specs);

/// The same for elements, which may be negative.
std::map<std::string, std::vector<std::int64_t>> parse_values(std::string_view option,
                                                              const Names& specs);

/// Each value is `SHAPE`, `MIN..MAX` (tuned for the maximum) or `MIN..OPT..MAX`.
Profile parse_profile(std::string_view option, const std::string& spec);

/// `name` as the grammar would read it back.
std::string spell_name(const std::string& name);

}  // namespace trtdyno::data
