#pragma once

#include "precision/steps.hpp"

namespace trtdyno::precision {

/// A norm that is written out in small operators.
struct SpelledNorm {
  /// Its sums of squares.
  std::vector<const Node*> moments;
  /// Those, the squares, the means, and all from them up to the normalised values.
  std::vector<const Node*> nodes;
  /// It takes one statistic from another, as mean(x²) − mean(x)² does.
  bool cancels = false;
};

/// By what they compute, in whatever order and with whichever operators.
std::vector<SpelledNorm> find_spelled_norms(const GraphIndex& index);

}  // namespace trtdyno::precision
