// Detectors' heads. Each reads one image's boxes, in the pixels of the model's input.
#pragma once

#include <cmath>
#include <span>

#include "core/signature.hpp"
#include "trtdyno/options/task.hpp"

namespace trtdyno::tasks {

/// One image's part of an output, as rows of numbers.
struct Matrix {
  std::span<const float> values;
  std::size_t rows = 0;
  std::size_t columns = 0;

  std::span<const float> row(std::size_t at) const { return values.subspan(at * columns, columns); }
};

struct HeadInput {
  /// The batch's, all in float32.
  const TensorMap& outputs;
  /// As the model declares them, in order.
  const std::vector<Port>& ports;
  std::size_t image = 0;
  std::size_t images = 1;
  Geometry geometry;
  double min_score = 0;
  /// How many classes the model names, or 0, and how many categories the labels have.
  std::size_t named_classes = 0;
  std::size_t categories = 0;

  /// Of an output with the batch and two more axes. Rejects any other.
  Matrix matrix(const std::string& output, const char* expected) const;
  /// The first output of that rank.
  Matrix first_matrix(const char* expected) const;
  /// Says what a head `expected`, and what the outputs are.
  [[noreturn]] void reject_outputs(const char* expected) const;
};

struct Candidates {
  std::vector<Detection> boxes;
  /// How many classes the head scores, if it tells.
  std::optional<std::size_t> classes;
};

/// From its centre and its size.
inline Detection box_around(double x, double y, double width, double height, double score,
                            std::size_t label) {
  return {x - width / 2,  y - height / 2, x + width / 2,
          y + height / 2, score,          static_cast<std::int64_t>(label)};
}

/// A class that an output holds as a number; -1 for what is none.
inline std::int64_t label_in(float value) {
  return value >= 0 && value < 1e7F ? std::llround(value) : -1;
}

Candidates read_yolov5(const HeadInput& input);
Candidates read_yolov8(const HeadInput& input);
Candidates read_yolox(const HeadInput& input);
Candidates read_end_to_end(const HeadInput& input);
/// With a softmax and a last class for no object, where the number of classes says so.
Candidates read_detr(const HeadInput& input);
Candidates read_sigmoid_detr(const HeadInput& input);
Candidates read_after_nms(const HeadInput& input);

}  // namespace trtdyno::tasks
