#pragma once

#include "trtdyno/options/measure.hpp"

namespace trtdyno::measure {

/// More than this many timings would only fill memory.
inline constexpr std::size_t kMostSamples = 10'000'000;
inline constexpr int kMostStreams = 64;
inline constexpr int kMostRepeats = 1000;

/// Rejects counts, times, targets and combinations that make no sense.
void check_options(const MeasureOptions& options, bool target_error_given = false);

Seconds time_cap(const MeasureOptions& options);
inline bool is_fixed(const RunLength& length) { return length.iterations || length.time; }

std::vector<LatencyLimit> limits_of(const MeasureOptions& options);

/// The timings that the latency limits need; none if there is no limit.
std::size_t fewest_samples(const MeasureOptions& options);

}  // namespace trtdyno::measure
