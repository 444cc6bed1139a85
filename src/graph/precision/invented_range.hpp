#pragma once

namespace trtdyno::graph {

/// The 8-bit range of every value in a model that is only timed.
inline constexpr double kInventedRange = 4;

}  // namespace trtdyno::graph
