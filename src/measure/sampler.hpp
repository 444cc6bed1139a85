#pragma once

#include <optional>

#include "core/reporter.hpp"
#include "measure/schedule.hpp"
#include "trtdyno/bench.hpp"

namespace trtdyno::measure {

/// More than this many timings would only fill memory.
inline constexpr std::size_t kMostSamples = 10'000'000;

/// Rejects counts, times and targets that make no sense.
void check_options(const MeasureOptions& options);

Seconds time_cap(const MeasureOptions& options);
inline bool is_fixed(const RunLength& length) { return length.iterations || length.time; }

/// Decides how long a schedule warms up and is measured.
class Sampler {
 public:
  using Clock = std::function<Nanos()>;

  Sampler(Schedule& schedule, const MeasureOptions& options, Reporter reporter, Clock clock = now);

  /// Both return early once the reporter is cancelled.
  Samples warm_up();
  Samples measure();

 private:
  struct Goal {
    std::size_t count = 0;          ///< Go on until there are this many samples,
    Nanos until{};                  ///< and it is this late,
    Nanos deadline = Nanos::max();  ///< but no later than this.
  };

  void extend(Samples& samples, const Goal& goal, const Progress& progress);
  Samples run_fixed(const RunLength& length, const char* stage);
  bool may_go_on(const Samples& samples, Nanos deadline) const;

  Schedule& schedule_;
  MeasureOptions options_;
  Reporter reporter_;
  Clock clock_;
  Nanos budget_;
  Nanos reported_{};
};

}  // namespace trtdyno::measure
