#pragma once

#include "tasks/output_error.hpp"

namespace trtdyno::prepare {

/// A model's outputs on the batches of one source. As many are kept as a bounded memory holds, and
/// the model runs again for the rest.
class Reference {
 public:
  explicit Reference(std::function<tasks::Runner()> open) : open_(std::move(open)) {}

  /// Takes the outputs of the next batch, from a run that gave them anyway.
  void offer(const TensorMap& outputs);
  /// Runs the batches that it can keep, and then frees the model if that was all.
  void run_ahead(const data::BatchSource& source, const Reporter& reporter);

  /// This must outlive the result.
  tasks::Expected expected();

 private:
  TensorMap run(const data::Batch& batch);

  std::function<tasks::Runner()> open_;
  tasks::Runner runner_;
  std::vector<TensorMap> kept_;
  std::size_t bytes_ = 0;
};

}  // namespace trtdyno::prepare
