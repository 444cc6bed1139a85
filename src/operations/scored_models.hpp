#pragma once

#include <deque>

#include "prepare/prepare.hpp"
#include "tasks/scored_task.hpp"
#include "trtdyno/compare.hpp"

namespace trtdyno::operations {

/// One model on its way through labelled data.
struct ScoredModel {
  Reporter reporter;
  /// All but its scores.
  Result result;
  tasks::Runner runner;
  std::unique_ptr<tasks::ScoredTask> task;
};

/// Rejects a job that cannot be evaluated on any data.
void check_evaluable(const Job& job);

ScoredModel score_model(const Job& job, const Engine& engine, const Reporter& reporter,
                        std::unique_ptr<tasks::ScoredTask> task);

/// Each model's scores, and each later one against the first.
Report report_scores(const std::deque<ScoredModel>& models);

}  // namespace trtdyno::operations
