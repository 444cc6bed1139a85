#pragma once

#include <vector>

#include "trtdyno/bench.hpp"
#include "trtdyno/options/compare.hpp"

namespace trtdyno {

/// Compares every later job with the first, in pairs of short blocks in random order.
/// Of a job's MeasureOptions, `warmup`, `copies`, `cuda_graph` and `flush_l2` apply.
TRTDYNO_API Report compare(const std::vector<Job>& jobs, const CompareOptions& options = {},
                           const Observer& observer = {});

/// Runs the jobs in lockstep: all start together, and the next round starts when all have ended.
/// Their MeasureOptions may differ only in `copies` and `cuda_graph`.
TRTDYNO_API Report bench_parallel(const std::vector<Job>& jobs, const Observer& observer = {});

}  // namespace trtdyno
