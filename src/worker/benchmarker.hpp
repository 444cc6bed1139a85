#pragma once

#include "core/process_bound.hpp"
#include "trtdyno/benchmarker.hpp"
#include "worker/executor.hpp"

namespace trtdyno::detail {

/// What stands behind a Benchmarker.
struct BenchmarkerData {
  /// With no `worker`, trials run in this process.
  explicit BenchmarkerData(std::optional<WorkerOptions> worker);

  Result bench(const Model& model, const Options& options, const MeasureOptions& measure,
               const fs::path& log);
  /// Of the backend that a trial with these options would run on.
  runtime::Capabilities capabilities(const Options& options);

 private:
  /// A forked child makes its own, since replies from a shared worker would go to either process.
  worker::Executor& executor();
  void isolate_if_it_grows(const Options& options);

  std::optional<WorkerOptions> worker_;
  bool auto_is_known_ = false;
  ProcessBound<worker::Executor> executor_;
};

}  // namespace trtdyno::detail
