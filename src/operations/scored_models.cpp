#include "operations/scored_models.hpp"

#include "core/fail.hpp"
#include "operations/timed_engine.hpp"
#include "prepare/runners.hpp"
#include "runtime/model_data.hpp"
#include "tasks/top_k.hpp"

namespace trtdyno::operations {

void check_evaluable(const Job& job) {
  if (job.options.recipe.timing_only)
    reject("--timing-only makes an engine whose outputs are meaningless; leave it out");
  runtime::require_real_ranges(runtime::data_of(job.model));
}

ScoredModel score_model(const Job& job, const Engine& engine, const Reporter& reporter,
                        std::unique_ptr<tasks::ScoredTask> task) {
  ScoredModel model{reporter, prepare::data_of(engine).origin, prepare::runner_for(engine),
                    std::move(task)};
  if (!job.name.empty()) model.result.name = job.name;
  return model;
}

Report report_scores(const std::deque<ScoredModel>& models) {
  Report report;
  for (const ScoredModel& model : models) {
    Result& result = report.results.emplace_back(model.result);
    result.id = distinct_ids(names_of(report.results)).back();
    model.task->add_to(result, model.reporter);
    model.reporter.add_to(result);
    if (report.results.size() == 1) continue;
    const auto add = [&](auto comparison, auto& comparisons) {
      comparison.baseline = report.results.front().id;
      comparison.candidate = result.id;
      comparisons.push_back(std::move(comparison));
    };
    const tasks::ScoredTask& first = *models.front().task;
    add(model.task->compare(first), report.task_comparisons);
    if (const auto* const classifier = dynamic_cast<const tasks::TopK*>(model.task.get()))
      add(classifier->against(dynamic_cast<const tasks::TopK&>(first)),
          report.accuracy_comparisons);
  }
  return report;
}

}  // namespace trtdyno::operations
