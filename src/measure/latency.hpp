#pragma once

#include "core/reporter.hpp"
#include "measure/samples.hpp"
#include "trtdyno/options/measure.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::measure {

/// Fills in `result`'s statistics from `samples`, which is not empty, and warns of what casts doubt
/// on them.
/// `result` already has its mode and batch. `gpu` says whether enqueueing is apart from computing.
void summarise(Samples samples, const MeasureOptions& options, bool gpu, const Reporter& reporter,
               Result& result);

/// The result has the medians of several loads.
void warn_that_loads_differ(const Result& result, double target_error, const Reporter& reporter);

/// Says why the median is not known as well as was asked, if so.
void warn_if_unconverged(const Result& result, const MeasureOptions& options,
                         const Reporter& reporter);

LimitCheck check_limit(const std::vector<double>& latency_ms, const LatencyLimit& limit,
                       const Reporter& reporter);

}  // namespace trtdyno::measure
