#pragma once

#include <vector>

#include "option.hpp"

namespace trtdyno::cli {

/// One combination of the values in lists.
struct SweepPoint {
  /// All of them, each with a single value.
  std::vector<Argument> arguments;
  /// Those that came from a list.
  std::vector<Argument> varied;
};

/// Every combination, the last list varying fastest. The lists in --shape advance together, as do
/// those in --dim.
std::vector<SweepPoint> expand_lists(const std::vector<Argument>& arguments);

}  // namespace trtdyno::cli
