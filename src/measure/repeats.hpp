#pragma once

#include <vector>

#include "core/reporter.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::measure {

/// One result from those of several loads, each of which has timings. The timings are pooled, and
/// an interval is the wider of that between the loads and that within one.
Result combine_repeats(const std::vector<Result>& loads, double target_error,
                       const Reporter& reporter);

}  // namespace trtdyno::measure
