#pragma once

#include <string>
#include <vector>

namespace trtdyno::report {

/// A few lines of bars. Times beyond the 99th percentile share the last bar, so that one outlier
/// does not flatten the rest. Empty if there are too few times, or they are all equal.
std::string histogram(const std::vector<double>& ms);

}  // namespace trtdyno::report
