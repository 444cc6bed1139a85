#pragma once

#include "tune/trials.hpp"

namespace trtdyno::tuning {

struct Confirmed {
  /// A result for each finalist, the winner against each plain one, and `tuning`'s verdict.
  Report report;
  Variant variant;
  BuiltVariant winner;
};

/// Judges the finalists' engines on the held-out samples, and by new timings on one GPU.
/// The plain variants come first, from FP32, and then the others, from the best.
Confirmed confirm(const std::vector<Attempt>& finalists, Trials& trials, const VariantMaker& maker,
                  const TuningData& data, Workers& workers, const Reporter& reporter);

}  // namespace trtdyno::tuning
