#pragma once

#include <vector>

#include "core/reporter.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::operations {

/// Compares the timings of each later report with the first's, by their ids, or directly where both
/// have just one. Each result's id gets its report's label.
Report compare_saved(const std::vector<Report>& reports, const Names& labels, double margin,
                     const Reporter& reporter);

}  // namespace trtdyno::operations
