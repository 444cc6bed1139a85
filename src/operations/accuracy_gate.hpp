#pragma once

#include "core/reporter.hpp"
#include "core/text.hpp"
#include "trtdyno/options/accuracy.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::operations {

/// Holds each model to the first, or to an earlier evaluation.
class AccuracyGateCheck {
 public:
  /// For models of these names, on these samples if they are known. Rejects, before any runs, a
  /// gate that could hold none of them, and a baseline of other samples or of another metric.
  AccuracyGateCheck(const EvaluateOptions& options, const Names& names, const std::string& metric,
                    const Names& samples);

  void add_to(Report& report, const Reporter& reporter) const;

 private:
  std::optional<double> max_drop_;
  std::filesystem::path file_;
  /// For each model, if there is a file.
  std::vector<Result> baselines_;
};

/// Of the samples' names.
std::string hash_of_samples(const Names& names);

}  // namespace trtdyno::operations
