#pragma once

#include "tune/estimates.hpp"

namespace trtdyno::tuning {

/// The variant that costs least by `effects` among those with at most `most_harm`, or else the
/// least harmful.
Variant allocate(const Space& space, const std::string& narrow, const Effects& effects,
                 double most_harm);

/// The variant of least harm that costs at most so much, if any does.
std::optional<Variant> allocate_within(const Space& space, const std::string& narrow,
                                       const Effects& effects, double most_cost);

}  // namespace trtdyno::tuning
