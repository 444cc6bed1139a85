#pragma once

#include <string>

#include "core/gpu_identity.hpp"
#include "core/reporter.hpp"
#include "measure/schedule.hpp"
#include "trtdyno/options/measure.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::measure {

/// One whole measurement: idle power, soak, warm-up, and the timings with the sensors beside them.
///
/// Fills in `result`'s status, wall times, energy and conditions; it already has its batch.
/// `gpu` is empty for work on the CPU. Returns no samples only if it was cancelled.
Samples take_samples(Schedule& schedule, const MeasureOptions& options, const GpuIdentity& gpu,
                     const Reporter& reporter, Result& result, const Loads& loads = {});

}  // namespace trtdyno::measure
