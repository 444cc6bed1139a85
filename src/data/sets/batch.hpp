#pragma once

#include "data/sets/dataset.hpp"
#include "trtdyno/result/accuracy.hpp"

namespace trtdyno::data {

/// Gathers samples into a model's inputs.
class Batch {
 public:
  /// `inputs` are all of the model's. Those that `feed` does not fill keep their contents.
  Batch(Feed feed, TensorMap inputs) : feed_(std::move(feed)), inputs_(std::move(inputs)) {}

  /// `tensors` are a sample's, for this feed.
  void add(std::size_t index, const std::vector<Tensor>& tensors);
  void clear() { indices_.clear(); }

  /// Of the samples, in the whole set.
  const std::vector<std::size_t>& indices() const { return indices_; }
  bool full() const { return std::ssize(indices_) == feed_.batch; }

  /// A short batch is filled up with its last sample, which leaves every range as it is.
  const TensorMap& inputs();

 private:
  Feed feed_;
  TensorMap inputs_;
  std::vector<std::size_t> indices_;
};

/// Says how many samples could not be read, and why. Rejects a set of which none could.
void report_skipped(const std::vector<SkippedSample>& skipped, std::size_t read,
                    const Reporter& reporter);

/// Visits batches of `count` samples. A short last one is left out, unless it is the only one.
void for_each_batch(const Dataset& set, const Feed& feed, TensorMap inputs, std::size_t count,
                    const Reporter& reporter, const std::function<void(const TensorMap&)>& visit);

}  // namespace trtdyno::data
