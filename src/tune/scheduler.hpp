#pragma once

#include <condition_variable>
#include <functional>

#include "core/clock.hpp"
#include "core/reporter.hpp"
#include "tune/search.hpp"

namespace trtdyno::tuning {

/// Runs a trial of `variant`, under `name`. `champion` gives the one to time it against, at the
/// last moment; it is null for FP32's own trial. It is called from several threads at once.
using TrialRunner = std::function<Attempt(const Variant& variant, const std::string& name,
                                          const std::function<Attempt()>& champion)>;

struct SearchLimits {
  /// When the confirmation must have ended too.
  Nanos deadline = Nanos::max();
  /// How many trials' time the confirmation takes, and how much more.
  double confirmation_trials = 0;
  Nanos confirmation_extra{};
  std::size_t max_trials = std::numeric_limits<std::size_t>::max();
  /// How many trials may be under way.
  std::size_t lanes = 1;
  /// The plain variants fill a timing cache, so later builds are quicker than theirs.
  bool caches_timings = false;
};

/// Runs the `failed` trials of an earlier run again, the plain variants that `search` lacks, and
/// then its proposals, until it has none or the limits are reached. `on_record` hears of each
/// finished trial, one at a time.
void run_trials(const Space& space, Search& search, const TrialRunner& run,
                const SearchLimits& limits, const Reporter& reporter,
                const std::function<void()>& on_record, const std::vector<Attempt>& failed = {});

}  // namespace trtdyno::tuning
