#pragma once

#include "trtexec/log.hpp"
#include "trtexec/timing.hpp"

// What trtexec prints and exports of a run, in its form.
namespace trtdyno::cli::trtexec {

/// Rejects a list that --percentile cannot take.
std::vector<double> percentiles_in(const Flags& flags);

void report_timings(const Trace& trace, const Flags& flags, const RunPlan& plan, Log& log);
void report_profile(const Trace& trace, const Flags& flags, Log& log);
void report_outputs(const Trace& trace, const std::vector<TensorInfo>& order, const Flags& flags,
                    Log& log);

}  // namespace trtdyno::cli::trtexec
