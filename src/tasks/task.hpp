#pragma once

#include <span>

#include "data/sets/batch.hpp"

// The data's way: source, preprocessing, batches, a model, and a task that scores.
namespace trtdyno::tasks {

/// Takes one model's outputs batch by batch, and keeps what its figures come from.
class Task {
 public:
  virtual ~Task() = default;

  virtual void add(const data::Batch& batch, const TensorMap& outputs) = 0;
  /// As add(), from a runner that can do with any other tensors in place of `outputs`.
  virtual void take(const data::Batch& batch, TensorMap& outputs) { add(batch, outputs); }
  /// Whether add() may run on another thread, with a batch that lacks its inputs.
  virtual bool adds_in_background() const { return false; }
  /// Values from inside the model, before their batch's add(), from a runner that exposes any.
  virtual void add_values(const data::Batch& /*batch*/, const TensorMap& /*values*/) {}
  /// For the progress line.
  virtual std::string status() const { return ""; }
};

/// Keeps the outputs themselves, as a reference.
class Recorder : public Task {
 public:
  void add(const data::Batch& batch, const TensorMap& batch_outputs) override {
    samples.insert(samples.end(), batch.samples.begin(), batch.samples.end());
    outputs.push_back(batch_outputs);
  }

  data::Places samples;
  std::vector<TensorMap> outputs;
};

/// Runs a model on batches, here or in a worker, and gives the task the outputs of each.
using Runner = std::function<void(std::span<const data::Batch>, Task&)>;

struct Evaluation {
  Runner runner;
  Task* task;
  /// Which of the source's feeds it takes.
  std::size_t feed = 0;
};

/// Takes every batch through each model, and to its task. `stage` is for the progress line.
/// A runner that is slow to start can be given more batches at once.
void run_batches(const data::BatchSource& source, std::vector<Evaluation> evaluations,
                 const std::string& stage, const Reporter& reporter,
                 std::size_t batches_at_once = 1);

}  // namespace trtdyno::tasks
