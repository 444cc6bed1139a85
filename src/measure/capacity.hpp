#pragma once

#include <vector>

#include "core/reporter.hpp"
#include "measure/schedule.hpp"
#include "trtdyno/options/measure.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::measure {

/// How long each of a paced load's requests keeps a session, for at least `fewest` and `time`, and
/// no longer than `most_time`. The load is `share` of all that the sessions can take.
struct ServiceRequest {
  double share = 0.7;
  bool poisson = false;
  std::size_t fewest = 0;
  Nanos time{};
  Nanos most_time = std::chrono::hours(1);
};
std::vector<double> service_times(const Sessions& sessions, const ServiceRequest& request,
                                  const Reporter& reporter, const Timer& timer = real_timer());

/// The highest rate within the options' limits, before it is tried.
Capacity find_capacity(const Sessions& sessions, const MeasureOptions& options,
                       double error_between_processes, const Reporter& reporter,
                       const Timer& timer = real_timer());

/// The same from the service times of `result.capacity` and these further ones.
void add_service_times(Result& result, const std::vector<double>& service_ms,
                       const MeasureOptions& options, const Reporter& reporter);

/// Holds a result to these limits, in place of any others: its capacity if it has one, or else its
/// timings.
void apply_limits(Result& result, const std::vector<LatencyLimit>& limits,
                  const Reporter& reporter);

/// Adds the cost at the result's throughput, or at its capacity.
void apply_price(Result& result, double price_per_hour);

}  // namespace trtdyno::measure
