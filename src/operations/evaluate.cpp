#include <deque>

#include "core/fail.hpp"
#include "data/sets/batch.hpp"
#include "operations/accuracy_gate.hpp"
#include "operations/find_preprocessing.hpp"
#include "operations/scored_models.hpp"
#include "prepare/feeding.hpp"
#include "prepare/free_batch.hpp"
#include "tasks/labelled_set.hpp"
#include "tasks/top_k.hpp"
#include "trtdyno/accuracy.hpp"

namespace trtdyno {
namespace {

/// Jobs on their way through one labelled set.
class Evaluator {
 public:
  Evaluator(std::vector<Job> jobs, const EvaluateOptions& options, const Observer& observer)
      : jobs_(std::move(jobs)),
        options_(options),
        reporter_(observer),
        set_(tasks::open_labelled(options.data.source, jobs_.front().options,
                                  prepare::hints_of(jobs_.front().model), options.metric, {},
                                  reporter_)),
        places_(set_.samples->spread(data::samples_to_read(*set_.samples, options.data.samples,
                                                           set_.samples->size(), reporter_))) {
    if (options.predictions && jobs_.size() > 1 && set_.task != "classify")
      reject("--predictions holds one model's; evaluate each alone to write them");
    if (options.metric && (options.predictions || options.per_class))
      reject("a metric of your own has no predictions and no classes; leave those out");
    for (Job& job : jobs_) {
      if (set_.task != "classify" && job.options.labels.list != jobs_.front().options.labels.list)
        reject("--labels: give all the models the same");
      job.options = set_.with_defaults(job.options, prepare::hints_of(job.model));
      job.model = prepare::with_batch_freed(job.model, job.options, reporter_);
      job.options =
          operations::with_preprocessing_found(job.model, job.options, options.data, reporter_);
    }
  }

  Report run() {
    Names samples;
    for (const std::size_t place : places_) samples.push_back(set_.samples->name_of(place));
    const std::string hash = operations::hash_of_samples(samples);
    Names names;
    for (const Job& job : jobs_)
      names.push_back(job.name.empty() ? prepare::name_for(runtime::data_of(job.model).path)
                                       : job.name);
    const operations::AccuracyGateCheck gate(options_, names, set_.metric, samples);
    for (const Job& job : jobs_) check(job);
    for (const Job& job : jobs_) load(job);

    const Nanos start = now();
    const Status status = run_models();
    Report report = operations::report_scores(models_);
    for (Result& result : report.results) {
      result.status = status;
      result.wall_ms.measure = ms_since(start);
      if (result.accuracy) result.accuracy->skipped = skipped_;
      if (auto& task = result.task) {
        task->data = options_.data.source;
        task->samples_hash = hash;
        task->skipped = skipped_;
      }
      reporter_.add_to(result);
    }
    gate.add_to(report, reporter_);
    return report;
  }

 private:
  prepare::FeedOptions feed_options() const {
    return {.batch = std::min(std::ssize(places_), set_.usual_batch), .only_real_inputs = true};
  }

  std::unique_ptr<tasks::ScoredTask> task_for(const Job& job, const data::Feed& feed,
                                              const Signature& signature,
                                              const Reporter& reporter) const {
    data::PreprocessingHints hints = prepare::hints_of(job.model);
    hints.signature = signature;
    return set_.score({feed, job.options, hints, options_, reporter});
  }

  /// Rejects, before any model is built, what is already known to fail.
  void check(const Job& job) const {
    if (job.measure != MeasureOptions{})
      reject("evaluating times nothing; leave the job's MeasureOptions as they are");
    operations::check_evaluable(job);
    const auto& onnx = runtime::data_of(job.model).onnx;
    if (!onnx) return;
    const NetworkEdits& edits = job.options.recipe.edits;
    const bool keeps_outputs = edits.mark_outputs.empty() && edits.exclude_outputs.empty();
    if (keeps_outputs && set_.task == "classify")
      tasks::find_scores(onnx->signature.outputs, job.options.labels.scores);
    const prepare::Feeding feeding = prepare::plan_feeding(
        *set_.samples, job.model, onnx->signature, job.options, feed_options(), Reporter());
    if (keeps_outputs) task_for(job, feeding.feed, onnx->signature, Reporter());
  }

  void load(const Job& job) {
    const Reporter reporter(job.options.observer);
    const prepare::Fed fed = prepare::prepare_fed(
        [&](const std::vector<Port>& /*inputs*/) -> const data::Dataset& { return *set_.samples; },
        job.model, job.options, feed_options(), {.use = prepare::Use::score}, reporter);
    const Engine& engine = fed.prepared.engine;
    const auto& [feed, inputs] = layouts_.emplace_back(fed.layout());
    Result& result = models_
                         .emplace_back(operations::score_model(
                             job, engine, reporter,
                             task_for(job, feed, prepare::data_of(engine).signature, reporter)))
                         .result;
    for (const TensorInfo& input : engine.inputs())
      result.inputs.push_back({input.name, input.dtype, inputs.at(input.name).shape()});
    result.batch = feed.batch;
    result.preprocessing = feed.preprocessing;
  }

  Status run_models() {
    std::vector<tasks::Evaluation> evaluations;
    for (const operations::ScoredModel& model : models_)
      evaluations.push_back({model.runner, model.task.get(), evaluations.size()});
    try {
      tasks::run_batches(data::batches_of(*set_.samples, std::move(layouts_), places_,
                                          data::ShortBatch::fill_up, reporter_, &skipped_),
                         evaluations, "evaluating", reporter_);
    } catch (const Cancelled&) {
      const std::size_t count = models_.back().task->count();
      if (count == 0 || std::ranges::any_of(models_, [&](const auto& model) {
            return model.task->count() != count;
          }))
        throw;
      return Status::interrupted;
    }
    return Status::ok;
  }

  std::vector<Job> jobs_;
  const EvaluateOptions& options_;
  Reporter reporter_;
  tasks::LabelledSet set_;
  data::Places places_;
  std::deque<operations::ScoredModel> models_;
  std::vector<data::BatchLayout> layouts_;
  std::vector<SkippedSample> skipped_;
};

}  // namespace

Report evaluate(const std::vector<Job>& jobs, const EvaluateOptions& options,
                const Observer& observer) {
  if (jobs.empty()) reject("give a model to evaluate");
  return Evaluator(jobs, options, observer).run();
}

}  // namespace trtdyno
