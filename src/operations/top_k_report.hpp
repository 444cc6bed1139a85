#pragma once

#include <deque>

#include "prepare/runners.hpp"
#include "tasks/top_k.hpp"
#include "trtdyno/options/compare.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::operations {

/// One model on its way through labelled data.
struct ScoredModel {
  Reporter reporter;
  /// All but its accuracy.
  Result result;
  tasks::Runner runner;
  tasks::TopK task;
};

/// Rejects a job that cannot be evaluated on any data.
void check_evaluable(const Job& job);

ScoredModel score_model(const Job& job, const Engine& engine, const Reporter& reporter,
                        tasks::TopK::Labeller labeller, const data::Dataset* set,
                        const EvaluateOptions& options);

/// Each model's accuracy, and each later one against the first.
Report top_k_report(const std::deque<ScoredModel>& models);

}  // namespace trtdyno::operations
