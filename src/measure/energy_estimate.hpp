#pragma once

#include <span>
#include <vector>

#include "core/reporter.hpp"
#include "power/sensor.hpp"
#include "trtdyno/result/energy.hpp"

namespace trtdyno::measure {

/// What was recorded around one measurement.
struct EnergyTrace {
  std::vector<power::Reading> readings;
  /// How far back a power reading's own average reaches.
  Nanos lag{};
  /// The device was idle between these.
  Nanos idle_from{};
  Nanos idle_to{};
  /// When each inference ended, in order. The device had been busy since `busy_from`.
  std::vector<Nanos> ends;
  Nanos busy_from{};
  /// As Sensor::time_constant().
  Nanos time_constant{};
};

/// After a change of load, power takes this long to settle.
inline constexpr Nanos kSettling = std::chrono::milliseconds(250);

/// Divides the energy between two ticks of the counter, or else between two readings, by the
/// inferences done meanwhile. `source` is the sensor's name. Nothing, with a warning, from too few.
std::optional<Energy> estimate_energy(const EnergyTrace& trace, const std::string& source,
                                      const Reporter& reporter);

}  // namespace trtdyno::measure
