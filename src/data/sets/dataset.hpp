#pragma once

#include <memory>

#include "core/signature.hpp"
#include "data/images/presets.hpp"
#include "data/labels/labels.hpp"

// Sets of real samples, read one by one.
namespace trtdyno::data {

struct TextFeed;

/// How a set's samples become one model's inputs.
struct Feed {
  /// The inputs that the set fills, each with the shape of a whole batch.
  std::vector<TensorInfo> inputs;
  std::int64_t batch = 1;
  std::optional<Preprocessing> preprocessing;
  /// Those of them that a sample gives whole, and not a row of.
  Names whole;
  /// Where the samples differ in shape. The batch is then 1.
  Profile shape_ranges;
  /// All the model's inputs.
  std::vector<Port> ports;
  /// The names that the model gives its classes, if any.
  Names classes;
  bool skips_unreadable = false;
  /// For text, its tokens.
  std::shared_ptr<const TextFeed> text;
};

struct FeedRequest {
  const std::vector<Port>& inputs;
  /// The same, with the dimensions that the options or a profile fix.
  std::vector<Port> sized;
  const Options& options;
  PreprocessingHints hints;
  /// As `sized`, without the sizes that only a profile gives.
  std::vector<Port> given;
};

using Places = std::vector<std::size_t>;

/// `count` of the places below `size`, evenly spread.
inline Places spread(std::size_t count, std::size_t size) {
  Places places(count);
  for (std::size_t at = 0; at < count; ++at) places[at] = at * size / count;
  return places;
}

struct Sample {
  std::size_t index = 0;  ///< In the whole set.
  /// Why it could not be read; empty if it could.
  std::string problem;
  /// For each feed, a tensor for each of its inputs.
  std::vector<std::vector<Tensor>> tensors;
  /// For each feed, if it is an image.
  std::vector<Geometry> geometry;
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
  /// Samples that are only of use together, such as a pair's sentences, lie in a row.
  virtual std::size_t samples_in_row() const { return 1; }
  virtual bool holds_images() const { return false; }
  virtual bool holds_text() const { return false; }
  virtual std::string name_of(std::size_t index) const = 0;
  /// Which of these inputs it would fill.
  virtual Names fed_inputs(const std::vector<Port>& inputs) const = 0;
  /// For a model with so many `classes`. What goes into `feed` is never taken for labels.
  virtual Labels labels(const Feed& feed, const LabelOptions& options, std::int64_t classes,
                        const Reporter& reporter) const = 0;

  /// Picks from the inputs and fills in their shapes, but for a free batch dimension, which leads.
  virtual Feed feed(const FeedRequest& request, const Reporter& reporter) const = 0;
  /// Reads the samples at these rising places. The set must outlive the stream.
  virtual std::unique_ptr<SampleStream> stream(std::vector<Feed> feeds, Places places) const = 0;

  /// In whole rows.
  Places spread(std::size_t count) const;
};

/// Which part of a named set is wanted.
enum class Split { validation, training };

/// Rejects a source that is missing or empty. `option` gave it, for messages. The model's `inputs`
/// say how arrays fall into samples; without them, each label is one.
std::unique_ptr<Dataset> open_dataset(const std::string& source, Split split,
                                      std::string_view option, const std::vector<Port>& inputs,
                                      const Reporter& reporter);

/// An image, by its name or its content, or a folder that holds any or holds no arrays.
bool is_image_source(const fs::path& path);

/// How many samples to read: the rows asked for, or else `usual`, as far as the set has them.
std::size_t samples_to_read(const Dataset& set, std::optional<std::size_t> asked, std::size_t usual,
                            const Reporter& reporter);

std::unique_ptr<Dataset> open_arrays(const fs::path& path, const std::vector<Port>& inputs);

}  // namespace trtdyno::data
