#pragma once

#include <optional>
#include <vector>

#include "explain/node_work.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::explaining {

/// What else was measured of a run on a GPU, in milliseconds.
struct GpuRun {
  /// Where the run had copies.
  double copy_in_ms = 0;
  double copy_out_ms = 0;
  /// Where the run had no CUDA graph, and could have one.
  std::optional<double> with_graph_ms;
};

/// Those that are worth a hundredth of the time, the largest first. `result` has its explanation.
std::vector<Finding> find_inefficiencies(const Result& result, const ModelWork& work,
                                         const std::optional<GpuRun>& gpu);

}  // namespace trtdyno::explaining
