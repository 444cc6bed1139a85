#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/tensor.hpp"

namespace trtdyno {

/// Where an image lies in a model's input: input x = image x * scale_x + offset_x, and so for y.
struct Geometry {
  std::int64_t width = 0;  ///< Of the image.
  std::int64_t height = 0;
  std::int64_t input_width = 0;
  std::int64_t input_height = 0;
  double scale_x = 1;
  double scale_y = 1;
  double offset_x = 0;
  double offset_y = 0;
};

struct SampleInfo {
  std::size_t index = 0;  ///< Its place in the data.
  std::string name;
  std::optional<Geometry> geometry;  ///< Of an image.
};

/// Places in the data.
struct SampleList : std::vector<std::size_t> {
  std::vector<SampleInfo> details;  ///< One for each.
};

/// Scores a model's outputs, batch by batch, for these samples; higher is better.
/// The last batch may be filled up with copies of its last sample.
using Metric =
    std::function<double(const SampleList& samples, const std::vector<TensorMap>& batches)>;

/// A box by its corners, in pixels.
struct Detection {
  double x0 = 0;
  double y0 = 0;
  double x1 = 0;
  double y1 = 0;
  double score = 0;
  std::int64_t label = 0;  ///< The class's index in the model.
};

/// Reads one image's outputs, which keep a batch axis of 1. Boxes are in the input's pixels.
using Decoder =
    std::function<std::vector<Detection>(const TensorMap& outputs, const SampleInfo& sample)>;

/// What a model is scored on. See docs/accuracy.md.
struct TaskOptions {
  /// "classify", "detect", "segment", "restore" or "similarity". By default, what the data and the
  /// model leave no doubt of.
  std::string name;
  /// For a head that ImageOptions::decode does not know.
  Decoder decoder;
  /// These three replace the decoder's own. A function has none.
  std::optional<double> min_score;
  std::optional<double> nms_iou;
  std::optional<std::size_t> max_detections;
  /// "bbox" or "segm", for a file of COCO results that has both.
  std::string iou_type;
  /// The masks' value for pixels that do not count; 255 by default.
  std::optional<int> ignore_index;
  /// How tokens' vectors become a sentence's: "mean" or "first".
  std::string pooling;
};

/// How rows of text become inputs. This needs the Python package, with its extra "text".
struct TextOptions {
  /// A tokenizer.json or its folder. By default, the one beside the model.
  std::filesystem::path tokenizer;
  /// The heading of the text's column, or of two for a pair.
  std::vector<std::string> columns;
  /// Longer texts are cut to so many tokens. By default, to what the model takes.
  std::optional<std::int64_t> max_length;

  bool operator==(const TextOptions&) const = default;
};

}  // namespace trtdyno
