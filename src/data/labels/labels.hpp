#pragma once

#include <map>

#include "core/reporter.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::data {

struct Labels {
  /// Each sample's class in the model.
  std::vector<std::int32_t> indices;
  /// What the data call the classes, where they have names.
  std::map<std::int64_t, std::string> names;
  std::string source;

  /// Rejects an index that, with the offset, is not among the model's `classes`.
  void add(std::int64_t index, int offset, std::int64_t classes, const std::string& sample);
};

struct LabelRequest {
  /// Their names; for images, their paths under the set's folder.
  const Names& samples;
  const LabelOptions& options;
  /// How many the model has, and its names for them, if any.
  std::int64_t classes;
  const Names& own_names;
  const Reporter& reporter;
};

/// Both reject whatever would need a guess.
Labels label_images(const LabelRequest& request);
/// From each sample's index, or its class's name.
Labels label_samples(const Names& listed, const std::string& source, const LabelRequest& request);

}  // namespace trtdyno::data
