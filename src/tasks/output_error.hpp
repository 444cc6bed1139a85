#pragma once

#include <memory>

#include "graph/dependence.hpp"
#include "tasks/limits.hpp"
#include "tasks/task.hpp"

namespace trtdyno::tasks {

inline bool is_mismatch(const Difference& difference) { return !difference.problem.empty(); }

/// The reference's outputs for a batch, which has this place among the batches.
using Expected = std::function<TensorMap(std::size_t place, const data::Batch& batch)>;

/// `outputs` are every batch's, and must outlive the result.
Expected expected_in(const std::vector<TensorMap>& outputs);

/// What is known of the outputs and the samples besides their values. All may be left out.
struct ComparisonHints {
  std::map<std::string, Tolerance> tolerances;
  /// The outputs whose rows a node picks by their scores.
  graph::NodeByValue selected;
  std::function<std::string(std::size_t sample)> name_of;
};

/// How a model's outputs differ from a reference's. It keeps sums, and not the outputs.
class OutputError final : public Task {
 public:
  explicit OutputError(Expected expected, ComparisonHints hints = {});
  OutputError(const OutputError&) = delete;
  OutputError& operator=(const OutputError&) = delete;
  ~OutputError() override;

  void add(const data::Batch& batch, const TensorMap& outputs) override;

  /// For each of the reference's outputs: as a whole and then, if its channels hold unlike things,
  /// for each group of them.
  std::vector<Difference> differences(const Limits& limits) const;
  /// The worst output's, over the root mean square of the reference. Nothing if one is not finite
  /// where the reference is, or has another shape.
  std::optional<double> rms_error() const;
  /// For a `selected` output: how far its scores are off, in whatever order.
  double sorted_error(const std::string& output) const;

  const ComparisonHints& hints() const { return hints_; }
  std::size_t samples() const { return samples_.size(); }
  std::size_t batches() const { return batches_; }
  /// The place of the batch that holds a Difference's worst sample.
  std::size_t batch_of(const Difference& difference) const;

 private:
  class Output;
  std::string name_of(std::size_t number) const;

  Expected expected_;
  ComparisonHints hints_;
  std::size_t batches_ = 0;
  /// Each one's place in its set, and its batch's place.
  std::vector<std::pair<std::size_t, std::size_t>> samples_;
  std::map<std::string, std::unique_ptr<Output>> outputs_;
};

}  // namespace trtdyno::tasks
