#pragma once

#include <cstdint>
#include <vector>

#include "core/reporter.hpp"
#include "measure/schedule.hpp"
#include "trtdyno/options/compare.hpp"
#include "trtdyno/result/comparison.hpp"

namespace trtdyno::measure {

struct Contender {
  Schedule* schedule;
  /// Runs this soon after a switch are left out, and the first one always is.
  Nanos settling{};
  Loads loads;
};

struct Interleaving {
  /// Of each contender.
  std::vector<Samples> samples;
  /// Of each contender but the first, against the first. Their ids are left empty.
  std::vector<Comparison> comparisons;
};

/// Runs pairs of short blocks, in an order that a coin decides, until every verdict is known, the
/// time is up or it is cancelled. The chance of any wrong verdict is at most 5%, drift or no drift.
/// The contenders are loaded afresh now and then, and an interval covers how their loads differ.
Interleaving interleave(std::vector<Contender> contenders, const CompareOptions& options,
                        const Reporter& reporter, std::uint64_t seed,
                        const std::function<Nanos()>& clock = now);

}  // namespace trtdyno::measure
