#include <deque>

#include "accuracy/top_k.hpp"
#include "core/fail.hpp"
#include "data/sets/batch.hpp"
#include "operations/rig.hpp"
#include "prepare/feeding.hpp"
#include "trtdyno/accuracy.hpp"

namespace trtdyno {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kUsualBatch = 32;
constexpr Nanos kProgressPeriod = 100ms;

prepare::Appetite appetite_for(std::size_t samples) {
  return {.batch = static_cast<std::int64_t>(std::min(samples, kUsualBatch)),
          .classifier = true,
          .only_real_inputs = true};
}

/// Rejects, before any model is built, what is already known to fail.
void check_job(const Job& job, const data::Dataset& set, std::size_t samples) {
  if (job.measure != MeasureOptions{})
    reject("evaluating times nothing; leave the job's MeasureOptions as they are");
  if (job.options.recipe.timing_only)
    reject("--timing-only makes an engine whose outputs are meaningless; leave it out");
  const auto& onnx = runtime::data_of(job.model).onnx;
  if (!onnx) return;
  const NetworkEdits& edits = job.options.recipe.edits;
  if (edits.mark_outputs.empty() && edits.exclude_outputs.empty()) {
    const auto classes = accuracy::count_classes(
        accuracy::find_scores(onnx->signature.outputs, job.options.labels.scores));
    if (classes) set.labels(job.options.labels, *classes, Reporter());
  }
  std::ignore = prepare::plan_feeding(set, job.model, onnx->signature, job.options,
                                      appetite_for(samples), Reporter());
}

/// One model on its way through the set.
class Candidate {
 public:
  Candidate(const Job& job, const data::Dataset& set, const EvaluateOptions& options,
            std::size_t samples)
      : set_(set),
        reporter_(job.options.observer),
        fed_(prepare::prepare_fed(set, job.model, job.options, appetite_for(samples), reporter_)),
        scores_(accuracy::find_scores(prepare::data_of(fed_.prepared.engine).signature.outputs,
                                      job.options.labels.scores)),
        inferencer_(fed_.prepared.engine),
        batch_(fed_.feed, fed_.prepared.make_inputs()),
        classes_(count_classes()),
        scorer_(set.labels(job.options.labels, classes_, reporter_), classes_,
                job.options.labels.offset, options) {}

  const data::Feed& feed() const { return fed_.feed; }
  const accuracy::Scorer& scorer() const { return scorer_; }
  /// Of the samples that have run, for the caller to take.
  std::deque<accuracy::Outcome>& outcomes() { return outcomes_; }

  void add(std::size_t index, const std::vector<Tensor>& tensors) {
    batch_.add(index, tensors);
    if (batch_.full()) flush();
  }

  void flush() {
    if (batch_.indices().empty()) return;
    const Tensor scores = run();
    std::vector<double> row(static_cast<std::size_t>(classes_));
    if (std::cmp_not_equal(scores.size(), classes_ * fed_.feed.batch)) reject_shape(scores);
    std::size_t element = 0;
    for (const std::size_t index : batch_.indices()) {
      for (double& score : row) score = scores.get(element++);
      outcomes_.push_back(scorer_.add(index, set_.name_of(index), row));
    }
    batch_.clear();
  }

  Result finish() {
    Result result = prepare::data_of(fed_.prepared.engine).origin;
    for (const TensorInfo& input : fed_.prepared.engine.inputs())
      result.inputs.push_back({input.name, input.dtype, batch_.inputs().at(input.name).shape()});
    result.batch = fed_.feed.batch;
    result.preprocessing = fed_.feed.preprocessing;
    result.accuracy = std::move(scorer_).finish(reporter_);
    operations::add_messages(result, reporter_);
    return result;
  }

 private:
  Tensor run() { return std::move(inferencer_.run(batch_.inputs()).at(scores_.name)); }

  std::int64_t count_classes() {
    if (const auto declared = accuracy::count_classes(scores_)) return *declared;
    const Tensor scores = run();
    const auto found = accuracy::count_classes({.shape = scores.shape()});
    if (!found) reject_shape(scores);
    return *found;
  }

  [[noreturn]] void reject_shape(const Tensor& scores) const {
    reject(
        "the output {} is {}, which is no row of scores for each of {} samples; check --scores and "
        "--batch",
        quote(scores_.name), format_shape(scores.shape()), fed_.feed.batch);
  }

  const data::Dataset& set_;
  Reporter reporter_;
  prepare::Fed fed_;
  Port scores_;
  Inferencer inferencer_;
  data::Batch batch_;
  std::int64_t classes_;
  accuracy::Scorer scorer_;
  std::deque<accuracy::Outcome> outcomes_;
};

class Evaluation {
 public:
  Evaluation(const std::vector<Job>& jobs, const EvaluateOptions& options, const Observer& observer)
      : jobs_(jobs),
        reporter_(observer),
        set_(data::open_dataset(options.data.source, data::Split::validation, "--data", reporter_)),
        samples_(data::samples_to_read(*set_, options.data.samples, set_->size(), reporter_)),
        pairs_(jobs.size()) {
    for (const Job& job : jobs) check_job(job, *set_, samples_);
    for (const Job& job : jobs) candidates_.emplace_back(job, *set_, options, samples_);
  }

  Report run() {
    std::vector<data::Feed> feeds;
    for (const Candidate& candidate : candidates_) feeds.push_back(candidate.feed());
    const Nanos start = now();
    const auto stream = set_->stream(feeds, set_->spread(samples_));
    for (const data::Sample* sample = nullptr;
         !reporter_.cancelled() && (sample = stream->next()) != nullptr;)
      take(*sample);
    for (Candidate& candidate : candidates_) candidate.flush();
    pair_up();
    if (seen_ == skipped_.size()) reporter_.throw_if_cancelled();
    data::report_skipped(skipped_, seen_ - skipped_.size(), reporter_);
    return finish(ms_since(start));
  }

 private:
  void take(const data::Sample& sample) {
    ++seen_;
    if (!sample.problem.empty()) {
      skipped_.push_back({set_->name_of(sample.index), sample.problem});
      return;
    }
    for (std::size_t index = 0; index < candidates_.size(); ++index)
      candidates_[index].add(sample.index, sample.tensors[index]);
    pair_up();
    if (now() - reported_ < kProgressPeriod) return;
    reported_ = now();
    const accuracy::Scorer& first = candidates_.front().scorer();
    reporter_.progress({"evaluating",
                        fmt::format("{} of {} right", first.top1_correct(), first.count()),
                        static_cast<double>(seen_) / static_cast<double>(samples_)});
  }

  /// Batches differ in size, so a sample is compared once every model has run it.
  void pair_up() {
    while (std::ranges::none_of(
        candidates_, [](Candidate& candidate) { return candidate.outcomes().empty(); })) {
      const accuracy::Outcome baseline = candidates_.front().outcomes().front();
      for (std::size_t index = 0; index < candidates_.size(); ++index) {
        pairs_[index].add(baseline, candidates_[index].outcomes().front());
        candidates_[index].outcomes().pop_front();
      }
    }
  }

  Report finish(double ms) {
    Report report;
    for (std::size_t index = 0; index < candidates_.size(); ++index) {
      Result result = candidates_[index].finish();
      if (!jobs_[index].name.empty()) result.name = jobs_[index].name;
      result.status = seen_ < samples_ ? Status::interrupted : Status::ok;
      result.wall_ms.measure = ms;
      if (result.accuracy) result.accuracy->skipped = skipped_;
      operations::add_messages(result, reporter_);
      report.results.push_back(std::move(result));
      report.results.back().id = operations::distinct_ids(names_of(report.results)).back();
      if (index == 0) continue;
      AccuracyComparison& comparison =
          report.accuracy_comparisons.emplace_back(pairs_[index].finish());
      comparison.baseline = report.results.front().id;
      comparison.candidate = report.results.back().id;
    }
    return report;
  }

  const std::vector<Job>& jobs_;
  Reporter reporter_;
  std::unique_ptr<data::Dataset> set_;
  std::size_t samples_;
  std::deque<Candidate> candidates_;
  std::vector<accuracy::PairedScorer> pairs_;
  std::vector<SkippedSample> skipped_;
  std::size_t seen_ = 0;
  Nanos reported_{};
};

}  // namespace

Report evaluate(const std::vector<Job>& jobs, const EvaluateOptions& options,
                const Observer& observer) {
  if (jobs.empty()) reject("give a model to evaluate");
  return Evaluation(jobs, options, observer).run();
}

}  // namespace trtdyno
