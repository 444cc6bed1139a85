#pragma once

#include "core/reporter.hpp"
#include "measure/samples.hpp"
#include "measure/schedule.hpp"
#include "trtdyno/bench.hpp"

namespace trtdyno::measure {

/// Warms `schedule` up, measures it, and fills in `result`'s timings, throughput and status.
/// `result` already has its mode and batch. `gpu` says whether enqueueing is apart from computing.
void measure_latency(Schedule& schedule, const MeasureOptions& options, bool gpu,
                     const Reporter& reporter, Result& result);

/// Fills in `result`'s statistics from `samples`, which is not empty, and warns of what casts doubt
/// on them.
void summarise(Samples samples, const MeasureOptions& options, bool gpu, const Reporter& reporter,
               Result& result);

}  // namespace trtdyno::measure
