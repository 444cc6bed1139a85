#pragma once

#include <functional>

#include "core/text.hpp"

namespace trtdyno::precision {

/// Whether the model passes with these nodes in FP32.
using PassesWith = std::function<bool(const Names& in_fp32)>;

/// A few of the `suspects`, which are in the graph's order, with which it passes. None if it fails
/// even with all. The trials are bounded, so among many faults it may name whole stretches.
Names find_nodes_at_fault(const Names& suspects, const PassesWith& passes);

/// Of these suspects alone. Harms add up.
using HarmOf = std::function<double(const Names&)>;

/// The few `suspects` that do most of the harm or, where it is spread widely, a few that do more
/// than the usual. The trials are bounded.
Names find_most_harmful(const Names& suspects, const HarmOf& harm_of);

}  // namespace trtdyno::precision
