#include <deque>

#include "core/fail.hpp"
#include "data/sets/batch.hpp"
#include "operations/find_preprocessing.hpp"
#include "operations/top_k_report.hpp"
#include "prepare/feeding.hpp"
#include "prepare/free_batch.hpp"
#include "trtdyno/accuracy.hpp"

namespace trtdyno {
namespace {

constexpr std::size_t kUsualBatch = 32;

prepare::FeedOptions feed_options_for(std::size_t samples) {
  return {.batch = static_cast<std::int64_t>(std::min(samples, kUsualBatch)),
          .only_real_inputs = true};
}

/// Rejects, before any model is built, what is already known to fail.
void check_job(const Job& job, const data::Dataset& set, std::size_t samples) {
  if (job.measure != MeasureOptions{})
    reject("evaluating times nothing; leave the job's MeasureOptions as they are");
  operations::check_evaluable(job);
  const auto& onnx = runtime::data_of(job.model).onnx;
  if (!onnx) return;
  const NetworkEdits& edits = job.options.recipe.edits;
  const auto classes = edits.mark_outputs.empty() && edits.exclude_outputs.empty()
                           ? tasks::count_classes(tasks::find_scores(onnx->signature.outputs,
                                                                     job.options.labels.scores))
                           : std::nullopt;
  const prepare::Feeding feeding = prepare::plan_feeding(
      set, job.model, onnx->signature, job.options, feed_options_for(samples), Reporter());
  if (classes) set.labels(feeding.feed, job.options.labels, *classes, Reporter());
}

operations::ScoredModel load_for_set(const Job& job, const data::Dataset& set, std::size_t samples,
                                     const EvaluateOptions& options,
                                     std::vector<data::BatchLayout>& layouts) {
  const Reporter reporter(job.options.observer);
  const prepare::Fed fed = prepare::prepare_fed(
      [&](const std::vector<Port>& /*inputs*/) -> const data::Dataset& { return set; }, job.model,
      job.options, feed_options_for(samples), {.use = prepare::Use::score}, reporter);
  const auto& [feed, inputs] = layouts.emplace_back(fed.layout());
  const auto labeller = [&set, &job, reporter, own = feed](std::int64_t classes) {
    return set.labels(own, job.options.labels, classes, reporter);
  };
  operations::ScoredModel model =
      operations::score_model(job, fed.prepared.engine, reporter, labeller, &set, options);
  for (const TensorInfo& input : fed.prepared.engine.inputs())
    model.result.inputs.push_back({input.name, input.dtype, inputs.at(input.name).shape()});
  model.result.batch = feed.batch;
  model.result.preprocessing = feed.preprocessing;
  return model;
}

}  // namespace

Report evaluate(const std::vector<Job>& given, const EvaluateOptions& options,
                const Observer& observer) {
  if (given.empty()) reject("give a model to evaluate");
  std::vector<Job> jobs = given;
  const Reporter reporter(observer);
  for (Job& job : jobs) {
    job.model = prepare::with_batch_freed(job.model, job.options, reporter);
    job.options =
        operations::with_preprocessing_found(job.model, job.options, options.data, reporter);
  }
  const auto set =
      data::open_dataset(options.data.source, data::Split::validation, "--data", {}, reporter);
  const std::size_t samples =
      data::samples_to_read(*set, options.data.samples, set->size(), reporter);
  for (const Job& job : jobs) check_job(job, *set, samples);

  std::deque<operations::ScoredModel> models;
  std::vector<data::BatchLayout> layouts;
  std::vector<tasks::Evaluation> evaluations;
  for (const Job& job : jobs) {
    auto& model = models.emplace_back(load_for_set(job, *set, samples, options, layouts));
    evaluations.push_back({model.runner, &model.task, evaluations.size()});
  }
  const Nanos start = now();
  std::vector<SkippedSample> skipped;
  Status status = Status::ok;
  try {
    tasks::run_batches(data::batches_of(*set, std::move(layouts), set->spread(samples),
                                        data::ShortBatch::fill_up, reporter, &skipped),
                       evaluations, "evaluating", reporter);
  } catch (const Cancelled&) {
    if (models.back().task.count() == 0) throw;
    status = Status::interrupted;
  }
  const double ms = ms_since(start);
  Report report = operations::top_k_report(models);
  for (Result& result : report.results) {
    result.status = status;
    result.wall_ms.measure = ms;
    if (result.accuracy) result.accuracy->skipped = skipped;
    reporter.add_to(result);
  }
  return report;
}

}  // namespace trtdyno
