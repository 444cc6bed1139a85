#pragma once

#include <cstddef>

#include "stats/median_interval.hpp"

// When a warm-up and a measurement have gone on long enough.
namespace trtdyno::stats {

inline constexpr std::size_t kFewestWarmupSamples = 12;

/// Whether the last third of `timings` has the median of the third before it, within `tolerance`
/// (a fraction) or within their noise.
bool is_steady(Series timings, double tolerance);

/// How many of the first `timings` lie before a step to another level: they are all on one side of
/// the rest, by more than `tolerance` and by far more than their noise. Zero if there is no step.
std::size_t count_before_step(Series timings, double tolerance);

inline constexpr std::size_t kFewestSamples = 64;

/// The count at which to look next. Each look is a chance to stop on a lucky narrow interval, so
/// they are few: the count grows by half.
std::size_t next_look(std::size_t count);

/// Whether half the timer's step alone exceeds `target_error`, and is all that is left.
bool limited_by_timer(const MedianEstimate& estimate, double target_error);

/// Whether the median is known to `target_error`, or as well as the timer allows.
bool may_stop(const MedianEstimate& estimate, double target_error);

}  // namespace trtdyno::stats
