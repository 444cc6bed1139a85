#pragma once

#include <deque>

#include "operations/accuracy_gate.hpp"
#include "operations/scored_models.hpp"
#include "trtdyno/engine.hpp"
#include "trtdyno/options/compare.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::operations {

/// As evaluate(), for batches that the caller brings one at a time.
class BatchEvaluation {
 public:
  BatchEvaluation(std::vector<Job> jobs, EvaluateOptions options);
  BatchEvaluation(const BatchEvaluation&) = delete;
  BatchEvaluation& operator=(const BatchEvaluation&) = delete;

  /// The first batch sets the shapes, and no later one may be larger. A lone input needs no name.
  void add(const TensorMap& inputs, const Tensor& labels);
  Report finish();

 private:
  void load(const Job& job, const TensorMap& inputs);

  std::vector<Job> jobs_;
  EvaluateOptions options_;
  AccuracyGateCheck gate_;
  std::int64_t batch_ = 0;
  std::deque<ScoredModel> models_;
};

}  // namespace trtdyno::operations
