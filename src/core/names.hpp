#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/text.hpp"

// Matching the names that users type against the names that exist.
namespace trtdyno {

/// True if `name` equals `pattern`, or fits it with the first `*` standing for any text.
bool matches(std::string_view pattern, std::string_view name);

/// Rejects `name`, which `option` gave and which is no `noun`, listing the nearest `known` names.
[[noreturn]] void reject_unknown(std::string_view option, std::string_view noun,
                                 std::string_view name, const Names& known);

/// Rejects `value` unless it is one of `choices`.
void require_choice(std::string_view option, std::string_view value, const Names& choices);

/// The `known` names that `pattern` matches; just itself if it is one. Rejects an idle pattern.
Names expand(std::string_view option, std::string_view noun, const std::string& pattern,
             const Names& known);

/// Replaces the patterns among the keys with the names that they match.
/// An exact name wins over a pattern, and a longer pattern over a shorter one.
template <class Value>
std::map<std::string, Value> expand_keys(std::string_view option, std::string_view noun,
                                         const std::map<std::string, Value>& given,
                                         const Names& known) {
  std::map<std::string, Value> values;
  std::map<std::string, std::size_t> strengths;
  for (const auto& [pattern, value] : given) {
    for (const std::string& name : expand(option, noun, pattern, known)) {
      const std::size_t strength = pattern == name ? std::string::npos : pattern.size();
      if (strength <= strengths[name]) continue;
      strengths[name] = strength;
      values.insert_or_assign(name, value);
    }
  }
  return values;
}

}  // namespace trtdyno
