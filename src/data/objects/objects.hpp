// A detector's labels, and what it found.
#pragma once

#include <array>

#include "core/files.hpp"
#include "core/text.hpp"
#include "data/images/image.hpp"
#include "data/objects/mask.hpp"

namespace trtdyno::data {

/// A labelled object, or a detection.
struct Object {
  /// x, y, width and height, in the image's pixels.
  std::array<double, 4> box{};
  double area = 0;
  double score = 0;
  /// Its place among the set's categories.
  std::int32_t category = 0;
  bool is_crowd = false;
  /// Empty unless masks are scored.
  Mask mask;
};

/// For each image.
using ObjectLists = std::vector<std::vector<Object>>;

struct Category {
  std::int64_t id = 0;
  std::string name;
};

struct LabelledImage {
  /// As JSON text: a number, or a name in quotes.
  std::string id;
  std::string file;
  /// Zeros where the labels do not tell.
  ImageSize size;
};

struct ObjectLabels {
  std::string source;
  /// Both in the order of their ids, which decides between equal scores.
  std::vector<LabelledImage> images;
  std::vector<Category> categories;
  ObjectLists objects;
};

}  // namespace trtdyno::data
