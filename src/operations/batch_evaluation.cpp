#include "operations/batch_evaluation.hpp"

#include <cmath>

#include "core/bytes.hpp"
#include "core/fail.hpp"
#include "prepare/prepare.hpp"
#include "tasks/task_options.hpp"
#include "tasks/top_k.hpp"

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
    copy_bytes(tensor.bytes(), whole.bytes().data());
    tensor = std::move(whole);
  }
  return inputs;
}

}  // namespace

BatchEvaluation::BatchEvaluation(std::vector<Job> jobs, EvaluateOptions options)
    : jobs_(std::move(jobs)),
      options_(std::move(options)),
      gate_(options_, names_of(jobs_), "accuracy", {}) {
  options_.data.source = "batches";
  for (const Job& job : jobs_) {
    check_evaluable(job);
    tasks::check_task_options("classify", job.options);
    if (const std::string& task = job.options.task.name; !task.empty() && task != "classify")
      reject(
          "batches are for a classifier, or for a metric of your own; give the task {} its data as "
          "files",
          printable(task));
    if (!job.options.labels.list.empty() || !job.options.labels.class_map.empty() ||
        !job.options.labels.column.empty())
      reject("--labels and --class-map are for images; batches bring their labels as indices");
  }
}

void BatchEvaluation::load(const Job& job, const TensorMap& inputs) {
  Options options = job.options;
  options.labels = {};
  options.task = {};
  if (!options.inputs.files.empty() || !options.inputs.values.empty())
    reject("batches bring all the inputs; leave out --input and --value");
  for (const auto& [name, tensor] : inputs)
    options.inputs.shapes[name.empty() ? "*" : name] = tensor.shape();
  const Reporter reporter(options.observer);
  const Engine engine =
      prepare::prepare(job.model, options, {.use = prepare::Use::score}, reporter).engine;
  const auto labeller = [](std::int64_t /*classes*/) {
    return data::Labels{.source = "the batches"};
  };
  const LabelOptions& labels = job.options.labels;
  const Port& scores =
      tasks::find_scores(prepare::data_of(engine).signature.outputs, labels.scores);
  models_.push_back(score_model(
      job, engine, reporter,
      std::make_unique<tasks::TopK>(scores, labeller, labels.offset, nullptr, options_)));
  models_.back().result.batch = batch_;
}

void BatchEvaluation::add(const TensorMap& inputs, const Tensor& labels) {
  if (labels.size() == 0) return;
  if (models_.empty()) batch_ = static_cast<std::int64_t>(labels.size());
  std::vector<data::Batch> one(1);
  data::Batch& batch = one.front();
  batch = {.inputs = padded(inputs, labels.size(), batch_),
           .rows = static_cast<std::size_t>(batch_)};
  while (models_.size() < jobs_.size()) load(jobs_[models_.size()], batch.inputs);
  for (std::size_t at = 0; at < labels.size(); ++at) {
    const double label = labels.get(at);
    if (label != std::floor(label) || std::abs(label) > 1e9)
      reject("a label is {}; give each sample its class's index", label);
    batch.labels.push_back(static_cast<std::int64_t>(label));
    batch.samples.push_back(models_.front().task->count() + at);
  }
  std::vector<tasks::Evaluation> evaluations;
  for (ScoredModel& model : models_) evaluations.push_back({model.runner, model.task.get()});
  tasks::run_batches(data::source_of(one, {}), evaluations, "evaluating", {});
}

Report BatchEvaluation::finish() {
  if (models_.empty()) reject("the data have no batches");
  Report report = report_scores(models_);
  gate_.add_to(report, Reporter(jobs_.front().options.observer));
  return report;
}

}  // namespace trtdyno::operations
