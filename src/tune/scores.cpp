#include "tune/scores.hpp"

#include <cmath>

namespace trtdyno::tuning {
namespace {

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
    : data_(data), reference_(reference), top_k_(data.top_k()) {
  if (reference != nullptr) error_.emplace(tasks::expected_in(reference->recorded_.outputs));
}

void Scores::add(const data::Batch& batch, const TensorMap& outputs) {
  samples_ += batch.samples.size();
  if (reference_ == nullptr || data_.options().metric) recorded_.add(batch, outputs);
  if (error_) error_->add(batch, outputs);
  if (top_k_) top_k_->add(batch, outputs);
}

Loss Scores::loss() const {
  if (error_) return loss_by(*error_, *reference_);
  tasks::OutputError own(tasks::expected_in(recorded_.outputs));
  for (const TensorMap& outputs : recorded_.outputs) own.add({}, outputs);
  return loss_by(own, *this);
}

Loss Scores::loss_by(const tasks::OutputError& error, const Scores& reference) const {
  Loss loss{.rms_error = error.rms_error()};
  if (top_k_ && reference.top_k_) {
    const AccuracyComparison found = top_k_->against(*reference.top_k_);
    loss.value = 100 *
                 (static_cast<double>(found.top1_lost) - static_cast<double>(found.top1_gained)) /
                 static_cast<double>(samples_);
    loss.interval = {-100 * found.top1_difference_interval.hi,
                     -100 * found.top1_difference_interval.lo};
    loss.top1_agreement = found.top1_agreement;
  } else if (const Metric& metric = data_.options().metric) {
    loss.value = metric(reference.recorded_.samples, reference.recorded_.outputs) -
                 metric(recorded_.samples, recorded_.outputs);
    if (!std::isfinite(*loss.value)) loss.value.reset();
  } else {
    loss.value = largest_error(error);
  }
  loss.within_budget = loss.value && *loss.value <= data_.budget();
  return loss;
}

std::optional<Accuracy> Scores::accuracy(const Reporter& reporter) const {
  return top_k_ ? std::optional(top_k_->accuracy(reporter)) : std::nullopt;
}

}  // namespace trtdyno::tuning
