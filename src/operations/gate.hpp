#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/reporter.hpp"
#include "result/gate.hpp"

namespace trtdyno::operations {

/// Measures the result with this id again, on a fresh build.
using Remeasure = std::function<Result(const std::string& id)>;

/// What keeps two timings from being comparable, such as other hardware, each as a phrase.
Names circumstances_that_differ(const Result& old, const Result& current);

/// Holds `results` against `baseline`, matched by id. One that is slower by more than `margin`, a
/// fraction, counts as regressed only if a second measurement agrees.
std::vector<result::GateCheck> run_gate(const std::vector<Result>& baseline,
                                        const std::vector<Result>& results, double margin,
                                        const Remeasure& remeasure, const Reporter& reporter);

}  // namespace trtdyno::operations
