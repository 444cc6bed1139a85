#include "tune/scores.hpp"

#include <cmath>

#include "result/metrics.hpp"
#include "tasks/top_k.hpp"

namespace trtdyno::tuning {
namespace {

constexpr std::size_t kMostBytesBesideTask = std::size_t{64} << 20U;

/// As `check` has it. Nothing if an output is not finite, or has another shape.
std::optional<double> largest_error(const tasks::OutputError& error) {
  double worst = 0;
  for (const Difference& found : error.differences({})) {
    if (tasks::is_mismatch(found)) return std::nullopt;
    worst = std::max(worst, found.relative_error.value_or(0));
  }
  return worst;
}

}  // namespace

Scores::Scores(const TuningData& data, const Scores* reference)
    : data_(data), reference_(reference), task_(data.task()) {
  if (reference != nullptr) error_.emplace(tasks::expected_in(reference->recorded_.outputs));
}

void Scores::add(const data::Batch& batch, const TensorMap& outputs) {
  samples_ += batch.samples.size();
  if (reference_ == nullptr && (!task_ || recorded_bytes_ < kMostBytesBesideTask)) {
    recorded_.add(batch, outputs);
    for (const auto& [name, tensor] : outputs) recorded_bytes_ += tensor.bytes().size();
  }
  if (error_ && (!task_ || error_->batches() < reference_->recorded_.outputs.size()))
    error_->add(batch, outputs);
  if (task_) task_->add(batch, outputs);
}

Loss Scores::loss() const {
  if (error_) return loss_by(*error_, *reference_);
  tasks::OutputError own(tasks::expected_in(recorded_.outputs));
  for (const TensorMap& outputs : recorded_.outputs) own.add({}, outputs);
  return loss_by(own, *this);
}

Loss Scores::loss_by(const tasks::OutputError& error, const Scores& reference) const {
  Loss loss{.rms_error = error.rms_error()};
  if (task_ && reference.task_) {
    const TaskComparison found = task_->compare(*reference.task_);
    if (std::isfinite(found.difference))
      loss.value = result::drop_of(found.metric, found.difference);
    loss.interval = result::drop_interval(found);
    if (const auto* const classifier = dynamic_cast<const tasks::TopK*>(task_.get()))
      loss.top1_agreement =
          classifier->against(dynamic_cast<const tasks::TopK&>(*reference.task_)).top1_agreement;
    // Rows that a model picks itself, such as detections, cannot be held side by side.
    if (!loss.rms_error && loss.value && found.metric == "ap")
      loss.rms_error = std::abs(found.difference);
  } else {
    loss.value = largest_error(error);
  }
  loss.within_budget = loss.value && *loss.value <= data_.budget();
  return loss;
}

void Scores::add_to(Result& result, const Reporter& reporter) const {
  if (task_) task_->add_to(result, reporter);
  if (result.task) result.task->data = data_.options().data.source;
}

}  // namespace trtdyno::tuning
