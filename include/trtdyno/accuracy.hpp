#pragma once

#include <vector>

#include "trtdyno/compare.hpp"
#include "trtdyno/options/accuracy.hpp"

namespace trtdyno {

/// The task's metric for every job on the same samples, and each later one against the first.
/// Once cancelled, returns what was counted, with Status::interrupted.
TRTDYNO_API Report evaluate(const std::vector<Job>& jobs, const EvaluateOptions& options,
                            const Observer& observer = {});

/// The same for files in COCO's results format. Of `options`, it takes the labels and the task.
TRTDYNO_API Report evaluate_predictions(const std::vector<std::filesystem::path>& files,
                                        const Options& options,
                                        const EvaluateOptions& evaluate_options = {});

/// Compares a model's outputs with a reference. A mismatch is no error: see Result::check.
TRTDYNO_API Result check(const Model& model, const Options& options = {},
                         const CheckOptions& check_options = {});

}  // namespace trtdyno
