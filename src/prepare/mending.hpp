#pragma once

#include "precision/plan.hpp"
#include "prepare/calibrator.hpp"

namespace trtdyno::prepare {

/// Checks what the plan makes of the graph. While that fails, a search finds the nodes at fault,
/// and the plan gives them a wider type.
OutputCheck check_and_mend(const graph::Graph& graph, precision::Plan& plan, Calibrator& calibrator,
                           const Reporter& reporter);

}  // namespace trtdyno::prepare
