#include "operations/batch_evaluation.hpp"

#include <cmath>

#include "operations/rig.hpp"
#include "core/fail.hpp"
#include "prepare/samples.hpp"

namespace trtdyno::operations {
namespace {

/// Filled up with zeros to so many rows.
TensorMap padded(TensorMap inputs, std::size_t rows, std::int64_t batch) {
  for (auto& [name, tensor] : inputs) {
    Shape shape = tensor.shape();
    if (shape.empty() || std::cmp_not_equal(shape.front(), rows) || shape.front() > batch)
      reject(
          "a batch has {} and inputs of {}; give a row for each label, and no more than the first "
          "batch has",
          plural(rows, "label"), format_shape(shape));
    if (std::exchange(shape.front(), batch) == batch) continue;
    Tensor whole(tensor.dtype(), shape);
    std::ranges::copy(tensor.bytes(), whole.bytes().begin());
    tensor = std::move(whole);
  }
  return inputs;
}

}  // namespace

BatchEvaluation::BatchEvaluation(std::vector<Job> jobs, bool per_class)
    : jobs_(std::move(jobs)), per_class_(per_class) {
  for (const Job& job : jobs_) {
    if (job.options.recipe.timing_only)
      reject("--timing-only makes an engine whose outputs are meaningless; leave it out");
    if (!job.options.labels.list.empty() || !job.options.labels.class_map.empty())
      reject("--labels and --class-map are for images; batches bring their labels as indices");
  }
}

void BatchEvaluation::load(const Job& job, const TensorMap& inputs) {
  Options options = job.options;
  options.labels = {};
  if (!options.inputs.files.empty() || !options.inputs.values.empty())
    reject("batches bring all the inputs; leave out --input and --value");
  for (const auto& [name, tensor] : inputs)
    options.inputs.shapes[name.empty() ? "*" : name] = tensor.shape();
  const Reporter reporter(options.observer);
  const Engine engine = prepare::prepare(job.model, options, {}, reporter).engine;
  const Port& scores =
      accuracy::find_scores(prepare::data_of(engine).signature.outputs, job.options.labels.scores);
  candidates_.push_back({reporter, engine, Inferencer(engine), scores.name});
}

std::vector<accuracy::Outcome> BatchEvaluation::score(Candidate& candidate, int offset,
                                                      const TensorMap& inputs,
                                                      const Tensor& labels) const {
  TensorMap named = inputs;
  if (auto lone = named.extract(""))
    named.emplace(candidate.engine.inputs().at(0).name, std::move(lone.mapped()));

  const Tensor scores =
      candidate.inferencer.run(prepare::typed_for(candidate.engine, named)).at(candidate.scores);
  if (scores.shape().empty() || scores.shape().front() != batch_)
    reject("the output {} is {}, which is no row of scores for each sample",
           quote(candidate.scores), format_shape(scores.shape()));
  std::vector<double> row(scores.size() / static_cast<std::size_t>(batch_));
  if (!candidate.scorer)
    candidate.scorer.emplace(data::Labels{.source = "the batches"}, std::ssize(row), offset,
                             EvaluateOptions{{"batches"}, per_class_});
  std::vector<accuracy::Outcome> outcomes;
  for (std::size_t at = 0; at < labels.size(); ++at) {
    const double label = labels.get(at);
    if (label != std::floor(label) || std::abs(label) > 1e9)
      reject("a label is {}; give each sample its class's index", label);
    for (std::size_t place = 0; place < row.size(); ++place)
      row[place] = scores.get(at * row.size() + place);
    outcomes.push_back(candidate.scorer->add_labelled(static_cast<std::int64_t>(label), row));
  }
  return outcomes;
}

void BatchEvaluation::add(const TensorMap& inputs, const Tensor& labels) {
  if (labels.size() == 0) return;
  if (candidates_.empty()) batch_ = static_cast<std::int64_t>(labels.size());
  const TensorMap whole = padded(inputs, labels.size(), batch_);
  while (candidates_.size() < jobs_.size()) load(jobs_[candidates_.size()], whole);
  std::vector<accuracy::Outcome> baseline;
  for (std::size_t at = 0; at < jobs_.size(); ++at) {
    const auto outcomes = score(candidates_[at], jobs_[at].options.labels.offset, whole, labels);
    if (at == 0) baseline = outcomes;
    for (std::size_t row = 0; row < outcomes.size(); ++row)
      candidates_[at].pairs.add(baseline[row], outcomes[row]);
  }
}

Report BatchEvaluation::finish() {
  if (candidates_.empty()) reject("the data have no batches");
  Report report;
  for (Candidate& candidate : candidates_) {
    const Job& job = jobs_[report.results.size()];
    Result& result = report.results.emplace_back(prepare::data_of(candidate.engine).origin);
    if (!job.name.empty()) result.name = job.name;
    result.id = distinct_ids(names_of(report.results)).back();
    result.batch = batch_;
    if (candidate.scorer) result.accuracy = std::move(*candidate.scorer).finish(candidate.reporter);
    add_messages(result, candidate.reporter);
    if (report.results.size() == 1) continue;
    AccuracyComparison& comparison =
        report.accuracy_comparisons.emplace_back(candidate.pairs.finish());
    comparison.baseline = report.results.front().id;
    comparison.candidate = result.id;
  }
  return report;
}

}  // namespace trtdyno::operations
