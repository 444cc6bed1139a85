#pragma once

#include <functional>

#include "core/text.hpp"

namespace trtdyno::test {

/// A parser of ours. It may refuse its input, and must do nothing worse.
struct FuzzTarget {
  std::string name;
  /// Inputs that it takes.
  Names seeds;
  std::function<void(const std::string&)> parse;

  /// False if it refused.
  bool takes(const std::string& input) const;
};

const std::vector<FuzzTarget>& fuzz_targets();

}  // namespace trtdyno::test
