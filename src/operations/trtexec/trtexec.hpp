#pragma once

#include "runtime/backend.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"
#include "trtdyno/options/measure.hpp"
#include "trtdyno/result.hpp"

// The backend "trtexec": NVIDIA's program, in a child process.
namespace trtdyno::trtexec {

bool is_chosen(const Options& options);
runtime::Capabilities capabilities(const Options& options);

/// With --remoteAutoTuningConfig it only builds, and the result has no latency.
Result bench(const Model& model, const Options& options, const MeasureOptions& measure);
/// The result, and the plan.
std::pair<Result, Model> build(const Model& model, const Options& options);

}  // namespace trtdyno::trtexec
