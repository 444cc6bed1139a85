#pragma once

#include <vector>

#include "trtdyno/result/explanation.hpp"

namespace trtdyno::explaining {

/// Layers that share a node are one part, however each engine fused them, and the rest are gathered
/// by operator. The largest change comes first, and the parts add up to the two times.
std::vector<TimeDifference> time_differences(const Explanation& baseline,
                                             const Explanation& candidate);

}  // namespace trtdyno::explaining
