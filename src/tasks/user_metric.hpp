#pragma once

#include "tasks/scored_task.hpp"

namespace trtdyno::tasks {

/// A user's function of all the outputs, which are therefore kept.
class UserMetric final : public ScoredTask {
 public:
  /// An interval calls the function again, with each of up to 20 groups of batches left out.
  UserMetric(Metric metric, const data::Dataset& set, bool with_interval)
      : metric_(std::move(metric)), set_(set), with_interval_(with_interval) {}

  void add(const data::Batch& batch, const TensorMap& outputs) override;
  std::size_t count() const override { return count_; }
  void add_to(Result& result, const Reporter& reporter) const override;
  TaskComparison compare(const ScoredTask& baseline) const override;
  std::string fingerprint() const override { return ""; }

 private:
  /// Of all the samples, and then with each group left out.
  const std::vector<double>& values() const;
  double score(const std::function<bool(std::size_t batch)>& takes) const;

  Metric metric_;
  const data::Dataset& set_;
  bool with_interval_;
  std::size_t count_ = 0;
  std::vector<std::vector<SampleInfo>> samples_;
  std::vector<TensorMap> outputs_;
  mutable std::vector<double> values_;
};

SampleInfo describe_sample(const data::Dataset& set, const data::Batch& batch, std::size_t row);

}  // namespace trtdyno::tasks
