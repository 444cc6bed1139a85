#pragma once

#include <memory>

#include "precision/formats.hpp"
#include "tasks/task.hpp"
#include "trtdyno/result/check.hpp"

namespace trtdyno::tasks {

struct Limits {
  double max_relative_error = 0;
  double min_cosine = 0;
};

/// What right results in that arithmetic stay within.
Limits limits_for(precision::Arithmetic arithmetic);

inline bool is_mismatch(const Difference& difference) { return !difference.problem.empty(); }

/// How a model's outputs differ from a reference's. It keeps sums, and not the outputs.
class OutputError final : public Task {
 public:
  /// `reference` has the expected outputs of every batch, and must outlive this.
  explicit OutputError(const std::vector<TensorMap>& reference);
  OutputError(const OutputError&) = delete;
  OutputError& operator=(const OutputError&) = delete;
  ~OutputError() override;

  void add(const data::Batch& batch, const TensorMap& outputs) override;

  /// For each of the reference's outputs: as a whole and then, if the ranges of its channels differ
  /// widely, for each group of channels.
  std::vector<Difference> differences(const Limits& limits) const;
  /// The worst output's, over the root mean square of the reference. Nothing if one is not finite
  /// where the reference is, or has another shape.
  std::optional<double> rms_error() const;

 private:
  class Output;

  const std::vector<TensorMap>& reference_;
  std::size_t next_ = 0;
  std::vector<Output> outputs_;
};

}  // namespace trtdyno::tasks
