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

  std::size_t samples() const { return task_ ? task_->count() : samples_; }
  Loss loss() const;
  /// Adds the task's figures, if there is a task.
  void add_to(Result& result, const Reporter& reporter) const;
  bool is_near_chance() const { return task_ && task_->is_near_chance(); }

 private:
  Loss loss_by(const tasks::OutputError& error, const Scores& reference) const;

  const TuningData& data_;
  const Scores* reference_;
  std::size_t samples_ = 0;
  /// Of the reference. Beside a task they only steer the search, so the first few are enough.
  tasks::Recorder recorded_;
  std::size_t recorded_bytes_ = 0;
  std::optional<tasks::OutputError> error_;
  std::unique_ptr<tasks::ScoredTask> task_;
};

}  // namespace trtdyno::tuning
