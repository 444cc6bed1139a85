#pragma once

#include <functional>
#include <span>
#include <vector>

#include "power/sensor.hpp"

// From a sensor's readings to the energy in consecutive stretches of time.
namespace trtdyno::measure {

struct Segment {
  Nanos from{};
  Nanos to{};
  double mj = 0;
  /// How far off a stretch that ends here may be, for not knowing when the counter ticked.
  double doubt_ms = 0;

  double watts() const { return mj / to_ms(to - from); }
};

using Readings = std::span<const power::Reading>;

/// Those from `from` to `to`.
Readings between(Readings readings, Nanos from, Nanos to);

/// From tick to tick of the counter. None if there is no counter, or it stands or falls.
std::vector<Segment> counter_segments(Readings readings);

/// From reading to reading, by the trapezoid rule. `mw` picks a reading's power, if it has one.
std::vector<Segment> sampled_segments(
    Readings readings, const std::function<std::optional<double>(const power::Reading&)>& mw,
    Nanos time_constant);

/// Nothing if there are no segments.
std::optional<double> mean_watts(const std::vector<Segment>& segments);

}  // namespace trtdyno::measure
