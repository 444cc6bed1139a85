// COCO's files of annotations and of results.
#pragma once

#include "data/objects/objects.hpp"

namespace trtdyno::data {

ObjectLabels read_coco_labels(const fs::path& path, bool with_masks);

/// A file of results, parsed, but not yet held to any labels.
class CocoResults {
 public:
  explicit CocoResults(const fs::path& path);

  /// Both go by its first detection.
  bool has_boxes() const;
  bool has_masks() const;

  /// Rejects an image or a category that the labels lack.
  ObjectLists read(const ObjectLabels& labels, bool with_masks) const;

 private:
  struct Parsed;
  std::shared_ptr<Parsed> parsed_;
};

/// `found` has a list for each of the images at `places`.
std::string encode_coco_results(const ObjectLabels& labels, std::span<const std::size_t> places,
                                const ObjectLists& found);

}  // namespace trtdyno::data
