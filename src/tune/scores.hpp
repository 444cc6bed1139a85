#pragma once

#include "tasks/output_error.hpp"
#include "trtdyno/result/tuning.hpp"
#include "tune/tuning_data.hpp"

namespace trtdyno::tuning {

/// The tasks that a budget needs, for one variant on some samples.
class Scores final : public tasks::Task {
 public:
  /// FP32's have no `reference`. Any other's is FP32's on the same samples, and must outlive them.
  Scores(const TuningData& data, const Scores* reference);

  void add(const data::Batch& batch, const TensorMap& outputs) override;

  std::size_t samples() const { return samples_; }
  Loss loss() const;
  /// Nothing for data with no labels.
  std::optional<Accuracy> accuracy(const Reporter& reporter) const;

 private:
  Loss loss_by(const tasks::OutputError& error, const Scores& reference) const;

  const TuningData& data_;
  const Scores* reference_;
  std::size_t samples_ = 0;
  /// Of the reference, and for a user's metric.
  tasks::Recorder recorded_;
  std::optional<tasks::OutputError> error_;
  std::optional<tasks::TopK> top_k_;
};

}  // namespace trtdyno::tuning
