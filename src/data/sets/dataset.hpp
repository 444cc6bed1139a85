#pragma once

#include <memory>

#include "core/signature.hpp"
#include "data/images/presets.hpp"
#include "data/sets/labels.hpp"

// Sets of real samples, read one by one.
namespace trtdyno::data {

/// How a set's samples become one model's inputs.
struct Feed {
  /// The inputs that the set fills, each with the shape of a whole batch.
  std::vector<TensorInfo> inputs;
  std::int64_t batch = 1;
  std::optional<Preprocessing> preprocessing;
};

using Places = std::vector<std::size_t>;

struct Sample {
  std::size_t index = 0;  ///< In the whole set.
  /// Why it could not be read; empty if it could.
  std::string problem;
  /// For each feed, a tensor for each of its inputs.
  std::vector<std::vector<Tensor>> tensors;
};

class SampleStream {
 public:
  virtual ~SampleStream() = default;
  /// Valid until the next call. Null at the end.
  virtual const Sample* next() = 0;
};

class Dataset {
 public:
  virtual ~Dataset() = default;

  virtual std::size_t size() const = 0;
  virtual std::string name_of(std::size_t index) const = 0;
  /// For a model with so many `classes`. What goes into `feed` is never taken for labels.
  virtual Labels labels(const Feed& feed, const LabelOptions& options, std::int64_t classes,
                        const Reporter& reporter) const = 0;

  /// Picks from `inputs` and fills in their shapes, but for a free batch dimension, which leads.
  virtual Feed feed(std::vector<Port> inputs, const Options& options,
                    const PreprocessingHints& hints, const Reporter& reporter) const = 0;
  /// Reads the samples at these rising places. The set must outlive the stream.
  virtual std::unique_ptr<SampleStream> stream(std::vector<Feed> feeds, Places places) const = 0;

  /// So many places, evenly spread over the set.
  Places spread(std::size_t count) const {
    Places places(count);
    for (std::size_t at = 0; at < count; ++at) places[at] = at * size() / count;
    return places;
  }
};

/// Which part of a named set is wanted.
enum class Split { validation, training };

/// Rejects a source that is missing or empty. `option` gave it, for messages.
std::unique_ptr<Dataset> open_dataset(const std::string& source, Split split,
                                      std::string_view option, const Reporter& reporter);

/// How many samples to read: those asked for, or else `usual`, as far as the set has them.
std::size_t samples_to_read(const Dataset& set, std::optional<std::size_t> asked, std::size_t usual,
                            const Reporter& reporter);

std::unique_ptr<Dataset> open_images(const fs::path& folder, const Reporter& reporter);
std::unique_ptr<Dataset> open_arrays(const fs::path& file);

}  // namespace trtdyno::data
