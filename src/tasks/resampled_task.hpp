#pragma once

#include "tasks/scored_task.hpp"

namespace trtdyno::tasks {

/// A task whose intervals come from resampling its records.
class ResampledTask : public ScoredTask {
 public:
  void add_to(Result& result, const Reporter& reporter) const final;
  TaskComparison compare(const ScoredTask& baseline) const final;

 protected:
  struct Figures {
    /// Its name, its metric and its values, at least.
    TaskResult task;
    /// The metric in each of stats::resample()'s resamples.
    std::vector<double> resampled;
    std::vector<Diagnostic> diagnostics;
    /// How much more the metric varies than its resamples can show.
    double variance_factor = 1;
  };

  /// Worked out once, until more samples come.
  const Figures& figures() const;
  virtual Figures work_out() const = 0;
  virtual std::vector<DifferingSample> most_different(const ScoredTask& baseline) const = 0;

 private:
  mutable std::optional<Figures> figures_;
};

/// One figure for each sample.
struct SampleFigures {
  Names names;
  std::vector<double> values;

  /// Headed "sample" and `heading`.
  std::string to_csv(const std::string& heading) const;
  /// Those that differ most from the baseline's.
  std::vector<DifferingSample> against(const SampleFigures& baseline) const;
};

Diagnostic outputs_not_finite(std::size_t samples);

/// The places of the few largest `differences` in size, largest first, and of none that is zero.
data::Places largest_of(const std::vector<double>& differences);

}  // namespace trtdyno::tasks
