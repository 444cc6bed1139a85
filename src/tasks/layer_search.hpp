#pragma once

#include <functional>

#include "graph/values.hpp"
#include "trtdyno/result/check.hpp"

namespace trtdyno::tasks {

/// Few enough that most of the network is still fused as it was.
inline constexpr std::size_t kMostExposed = 8;

/// Runs both models with these tensors exposed, and says how each differs.
using Probe = std::function<std::vector<Difference>(const Names& tensors)>;

/// Traces a `wrong` output back to a tensor that is wrong although those that it is computed from
/// are right. Only the values that have a floating-point type are probed. Nothing if the output is
/// not among `values`. A `likely` cause is probed first, with its sources.
std::optional<WrongLayer> find_first_wrong(const std::vector<graph::Value>& values,
                                           const Difference& wrong, const Probe& probe,
                                           const std::string& likely = {});

}  // namespace trtdyno::tasks
