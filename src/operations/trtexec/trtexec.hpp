#pragma once

#include "worker/executor.hpp"

// The backend "trtexec": NVIDIA's program, in a child process.
namespace trtdyno::trtexec {

bool is_chosen(const Options& options);
runtime::Capabilities capabilities(const Options& options);

/// With --remoteAutoTuningConfig it only builds, and the result has no latency.
Result bench(const Model& model, const Options& options, const MeasureOptions& measure);
worker::Reply build(const Model& model, const Options& options);

}  // namespace trtdyno::trtexec
