// The rate that a server holds, from the times for which its requests keep it busy.
//
// A percentile near saturation takes far more requests to settle than a run has time for, and the
// service times do not. So the queue is replayed on those times (Lindley's recursion).
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "trtdyno/options/measure.hpp"
#include "trtdyno/result/serving.hpp"

namespace trtdyno::stats {

struct Queue {
  /// In the order of measuring, by the size of the batch. A batch takes the time of the next size
  /// up.
  std::map<std::int64_t, std::vector<double>> service_ms;
  int servers = 1;
  bool poisson = false;
  /// How long a request may wait for a fuller batch.
  double delay_ms = 0;
};

/// In requests a second, with no limit on their waiting.
double saturation_rate(const Queue& queue);

/// The highest rate at which the percentile stays within the limit; 0 if none does.
double highest_rate(const Queue& queue, const LatencyLimit& limit, std::uint64_t seed = 0);

/// Under all the limits. The interval comes from how consecutive parts of the timings differ, and
/// is widened by `error_between_processes`, a share. Leaves `service_ms` empty.
Capacity estimate_capacity(const Queue& queue, const std::vector<LatencyLimit>& limits,
                           double error_between_processes = 0);

}  // namespace trtdyno::stats
