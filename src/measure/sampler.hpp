#pragma once

#include <optional>

#include "core/reporter.hpp"
#include "measure/options.hpp"
#include "measure/schedule.hpp"

namespace trtdyno::measure {

/// Decides how long a schedule warms up and is measured.
class Sampler {
 public:
  using Clock = std::function<Nanos()>;

  Sampler(Schedule& schedule, const MeasureOptions& options, Reporter reporter, Clock clock = now);

  /// All return early once the reporter is cancelled.
  Samples warm_up();
  /// Unless the length is fixed, it goes on for at least `fewest` samples and `shortest`.
  /// It takes the first of so many `parts` of the length and of the time.
  Samples measure(std::size_t fewest = 0, Nanos shortest = {}, int parts = 1);
  /// Another part, on a fresh load, of at least `fewest` samples.
  Samples measure_again(Schedule& fresh, std::size_t fewest, int parts);
  bool has_time_left() const;
  Samples run_fixed(const RunLength& length, const char* stage);

  struct Stretch {
    std::size_t count = 0;
    Nanos time{};
  };
  /// What measure() found to have been warm-up after all, and left out.
  const Stretch& late_warmup() const { return late_warmup_; }

 private:
  struct Goal {
    std::size_t count = 0;          ///< Go on until there are this many samples,
    Nanos until{};                  ///< and it is this late,
    Nanos deadline = Nanos::max();  ///< but no later than this.
  };

  void extend(Samples& samples, const Goal& goal, const Progress& progress);
  Samples measure_adaptively(std::size_t fewest, Nanos shortest, int parts);
  Nanos drop_unsettled(Samples& samples);
  bool may_go_on(const Samples& samples, Nanos deadline) const;

  Schedule* schedule_;
  MeasureOptions options_;
  Reporter reporter_;
  Clock clock_;
  Nanos budget_;
  Nanos reported_{};
  Stretch late_warmup_;
  /// Of the first part.
  Stretch first_;
  Nanos deadline_ = Nanos::max();
};

}  // namespace trtdyno::measure
