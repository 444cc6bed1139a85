// A data set as YOLOv5 and Ultralytics lay it out: data.yaml, and a text file for each image.
#pragma once

#include "data/objects/objects.hpp"
#include "data/sets/image_set.hpp"

namespace trtdyno::data {

/// By its extension.
bool is_yolo_source(const fs::path& path);

/// The images of `val` or, for training and if there is one, of `train`.
std::unique_ptr<ImageSet> open_yolo_images(const fs::path& yaml, Split split,
                                           const Reporter& reporter);

/// In the order of `images`, which are taken as their EXIF orientation turns them.
ObjectLabels read_yolo_labels(const fs::path& yaml, const ImageSet& images,
                              const Reporter& reporter);

}  // namespace trtdyno::data
