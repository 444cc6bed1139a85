#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/options/accuracy.hpp"
#include "trtdyno/options/measure.hpp"
#include "trtdyno/options/worker.hpp"
#include "trtdyno/tensor.hpp"

namespace trtdyno {

/// Set one of `max_drop`, `max_relative_error` and `min_speedup`.
struct TuneOptions {
  /// Half is searched on, and half is held out. 4,096 samples by default, or 128 for an error.
  DataOptions data;
  /// How much less than FP32 may score: points of the task's metric, dB, or `metric`'s units.
  std::optional<double> max_drop;
  Metric metric;
  /// For data with no labels, as in CheckOptions.
  std::optional<double> max_relative_error;
  /// "latency", "throughput" or "energy".
  std::string objective = "latency";
  /// For all of it. The plain variants and their confirmation run even if they take longer.
  Seconds time_budget{600};
  /// The plain variants count too.
  std::optional<std::size_t> max_trials;
  /// One for each GPU, all of one model. By default, one on this machine.
  std::vector<WorkerOptions> workers;
  /// Asks instead for the most accurate variant that is so many times as fast as FP16, or on a CPU
  /// as FP32. Accuracy is the task's with a task, labels or `metric`, and else the outputs' error.
  std::optional<double> min_speedup;
};

}  // namespace trtdyno
