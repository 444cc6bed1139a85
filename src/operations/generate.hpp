#pragma once

#include "core/reporter.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"
#include "trtdyno/options/measure.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::operations {

/// As bench(), for `options.inputs.generate`.
Result bench_generation(const Model& model, const Options& options, const MeasureOptions& measure,
                        const Reporter& reporter);

}  // namespace trtdyno::operations
