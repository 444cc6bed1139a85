#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trtdyno/bench.hpp"

namespace trtdyno {

/// One of several models that are measured together. Its own observer follows its build and hears
/// its warnings; the call's observer follows the measurement, and can cancel it.
struct Job {
  Model model;
  Options options;
  MeasureOptions measure;
  /// For the results; by default the model's file name.
  std::string name;
};

struct CompareOptions {
  /// Speeds that differ by less than this fraction are equivalent.
  double margin = 0.01;
  /// What is still open by then is undecided; 10 s for each candidate by default.
  std::optional<Seconds> max_time;
};

/// Compares every later job with the first, in pairs of short blocks in random order.
/// Of a job's MeasureOptions, `warmup`, `copies`, `cuda_graph` and `flush_l2` apply.
TRTDYNO_API Report compare(const std::vector<Job>& jobs, const CompareOptions& options = {},
                           const Observer& observer = {});

/// Runs the jobs in lockstep: all start together, and the next round starts when all have ended.
/// Their MeasureOptions may differ only in `copies` and `cuda_graph`.
TRTDYNO_API Report bench_parallel(const std::vector<Job>& jobs, const Observer& observer = {});

}  // namespace trtdyno
