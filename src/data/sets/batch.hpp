#pragma once

#include <functional>

#include "data/sets/dataset.hpp"
#include "trtdyno/result/accuracy.hpp"

namespace trtdyno::data {

/// One inference's inputs.
struct Batch {
  TensorMap inputs;
  /// Its samples' places in the whole set.
  Places samples;
  /// More than the samples if it was filled up, which is done with its last sample.
  std::size_t rows = 1;
  /// Where the source has no list of labels, and brings them with each batch.
  std::vector<std::int64_t> labels;
  /// One for each sample, if they are images.
  std::vector<Geometry> geometry;
};

/// The batches of one model, or of several that take the same samples each in its own `feed`.
struct BatchSource {
  using Visit = std::function<void(std::size_t feed, const Batch& batch)>;

  std::size_t samples = 0;
  /// Once cancelled, it visits what it has read, and then throws Cancelled.
  std::function<void(const Visit&)> for_each;
};

/// `batches` must outlive the result.
BatchSource source_of(const std::vector<Batch>& batches, const Reporter& reporter);
std::vector<Batch> read_all(const BatchSource& source);
/// As few as hold that many samples.
std::vector<Batch> first_batches(const BatchSource& source, std::size_t samples);

/// A feed, with all the model's inputs. Those that the feed does not fill keep their contents.
struct BatchLayout {
  Feed feed;
  TensorMap inputs;
};

/// What becomes of a last batch that is short. The only batch is always filled up.
enum class ShortBatch { fill_up, leave_out };

/// Reads and preprocesses the samples at `places`. It rejects those that cannot be read or, if
/// the feeds allow that, adds them to `skipped`. `set` must outlive the result.
BatchSource batches_of(const Dataset& set, std::vector<BatchLayout> layouts, Places places,
                       ShortBatch short_batch, const Reporter& reporter,
                       std::vector<SkippedSample>* skipped = nullptr);

}  // namespace trtdyno::data
