#include "operations/top_k_report.hpp"

#include "core/fail.hpp"
#include "operations/timed_engine.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::operations {

void check_evaluable(const Job& job) {
  if (job.options.recipe.timing_only)
    reject("--timing-only makes an engine whose outputs are meaningless; leave it out");
  runtime::require_real_ranges(runtime::data_of(job.model));
}

ScoredModel score_model(const Job& job, const Engine& engine, const Reporter& reporter,
                        tasks::TopK::Labeller labeller, const data::Dataset* set,
                        const EvaluateOptions& options) {
  const prepare::EngineData& loaded = prepare::data_of(engine);
  const LabelOptions& labels = job.options.labels;
  ScoredModel model{reporter, loaded.origin, prepare::runner_for(engine),
                    tasks::TopK(tasks::find_scores(loaded.signature.outputs, labels.scores),
                                std::move(labeller), labels.offset, set, options)};
  if (!job.name.empty()) model.result.name = job.name;
  return model;
}

Report top_k_report(const std::deque<ScoredModel>& models) {
  Report report;
  for (const ScoredModel& model : models) {
    Result& result = report.results.emplace_back(model.result);
    result.id = distinct_ids(names_of(report.results)).back();
    result.accuracy = model.task.accuracy(model.reporter);
    model.reporter.add_to(result);
    if (report.results.size() == 1) continue;
    AccuracyComparison& comparison =
        report.accuracy_comparisons.emplace_back(model.task.against(models.front().task));
    comparison.baseline = report.results.front().id;
    comparison.candidate = result.id;
  }
  return report;
}

}  // namespace trtdyno::operations
