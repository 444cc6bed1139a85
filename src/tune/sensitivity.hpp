#pragma once

#include "tasks/task.hpp"
#include "trtdyno/options/measure.hpp"
#include "tune/space.hpp"

namespace trtdyno::tuning {

/// Sets each region's sensitivity to the outputs' mean square error with only that region in
/// `narrow`, on the first few samples. They stay as they are if that would take longer than `most`,
/// or cannot be measured. Returns the time that a sample takes, if any ran.
std::optional<Seconds> measure_each_region(Space& space, const std::string& narrow,
                                           const std::function<tasks::Runner(const Variant&)>& open,
                                           const data::BatchSource& samples, Seconds most,
                                           const Reporter& reporter);

}  // namespace trtdyno::tuning
