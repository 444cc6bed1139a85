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

/// Labels images, given by their paths under the set's folder, for a model with so many `classes`.
/// It may have its `own_names` for them. Rejects whatever would need a guess.
Labels label_images(const Names& images, const LabelOptions& options, std::int64_t classes,
                    const Names& own_names, const Reporter& reporter);

}  // namespace trtdyno::data
