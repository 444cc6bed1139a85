#pragma once

#include "precision/steps.hpp"

namespace trtdyno::precision {

/// Why each node stays in FP32.
using Kept = std::unordered_map<const Node*, std::string>;

/// Positions, indices, ids and coordinates need every digit, however small a sample's are.
struct ExactValues {
  Kept nodes;
  /// Those that the nodes read and write.
  std::unordered_set<std::string> values;
};

ExactValues find_exact_values(const GraphIndex& index);

}  // namespace trtdyno::precision
