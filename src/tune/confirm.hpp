#pragma once

#include "tune/tuning_data.hpp"
#include "tune/workers.hpp"

namespace trtdyno::tuning {

struct Confirmed {
  /// A result for each finalist, the winner against each plain one, and `tuning`'s verdict.
  Report report;
  Variant variant;
  BuiltVariant winner;
};

/// Builds the finalists afresh, and judges them on the held-out samples and on one GPU.
/// The plain variants come first, from FP32, and then the others, from the best.
Confirmed confirm(const std::vector<Attempt>& finalists, const VariantMaker& maker,
                  const TuningData& data, Workers& workers, const Reporter& reporter);

}  // namespace trtdyno::tuning
