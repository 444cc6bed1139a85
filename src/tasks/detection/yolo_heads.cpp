#include <cmath>

#include "tasks/detection/heads.hpp"

namespace trtdyno::tasks {
namespace {

/// Columns after the model's named classes hold masks' coefficients or keypoints.
std::size_t classes_among(std::size_t columns, const HeadInput& input) {
  return input.named_classes > 0 ? std::min(input.named_classes, columns) : columns;
}

/// Few scores pass, so they are looked at in runs that the compiler turns into vector code.
constexpr std::size_t kCellsAtOnce = 32;

bool none_above(std::span<const float> scores, double least) {
  const float below = std::nextafter(static_cast<float>(least), -HUGE_VALF);
  unsigned found = 0;
  for (const float score : scores) found |= score > below ? 1U : 0U;
  return found == 0;
}

struct Cell {
  double x;
  double y;
  double stride;
};

/// YOLOX's grids, row by row, until there is a cell for each of its `rows`.
std::vector<Cell> cells_for(std::size_t rows, const Geometry& geometry) {
  std::vector<Cell> cells;
  for (std::int64_t stride = 8; cells.size() < rows && stride <= 128; stride *= 2) {
    for (std::int64_t y = 0; y < (geometry.input_height + stride - 1) / stride; ++y) {
      for (std::int64_t x = 0; x < (geometry.input_width + stride - 1) / stride; ++x)
        cells.push_back(
            {static_cast<double>(x), static_cast<double>(y), static_cast<double>(stride)});
    }
  }
  return cells;
}

}  // namespace

Candidates read_yolov5(const HeadInput& input) {
  constexpr const char* kExpected =
      "rows of x, y, width, height, objectness and each class's score (export YOLOv7 with --grid)";
  const Matrix head = input.first_matrix(kExpected);
  if (head.columns < 6 || (head.columns > head.rows && head.columns > 5 + input.categories + 32))
    input.reject_outputs(kExpected);
  const std::size_t classes = classes_among(head.columns - 5, input);
  Candidates found{.classes = classes};
  for (std::size_t at = 0; at < head.rows; ++at) {
    const std::span<const float> row = head.row(at);
    for (std::size_t label = 0; row[4] > input.min_score && label < classes; ++label) {
      if (const float score = row[4] * row[5 + label]; score > input.min_score)
        found.boxes.push_back(box_around(row[0], row[1], row[2], row[3], score, label));
    }
  }
  return found;
}

Candidates read_yolov8(const HeadInput& input) {
  constexpr const char* kExpected = "channels of x, y, width, height and each class's score";
  const Matrix head = input.first_matrix(kExpected);
  // Some exports put the cells first.
  const std::size_t usual = 4 + (input.named_classes > 0 ? input.named_classes : input.categories);
  const bool transposed = head.rows != usual && (head.columns == usual || head.columns < head.rows);
  const std::size_t cells = transposed ? head.rows : head.columns;
  const std::size_t channels = transposed ? head.columns : head.rows;
  if (channels < 5) input.reject_outputs(kExpected);
  const auto value = [&](std::size_t channel, std::size_t cell) {
    return head.values[transposed ? cell * channels + channel : channel * cells + cell];
  };
  const std::size_t classes = classes_among(channels - 4, input);
  Candidates found{.classes = classes};
  for (std::size_t label = 0; label < classes; ++label) {
    for (std::size_t first = 0; first < cells; first += kCellsAtOnce) {
      const std::size_t end = std::min(first + kCellsAtOnce, cells);
      if (!transposed &&
          none_above(head.row(4 + label).subspan(first, end - first), input.min_score))
        continue;
      for (std::size_t cell = first; cell < end; ++cell) {
        if (const float score = value(4 + label, cell); score > input.min_score)
          found.boxes.push_back(box_around(value(0, cell), value(1, cell), value(2, cell),
                                           value(3, cell), score, label));
      }
    }
  }
  return found;
}

Candidates read_yolox(const HeadInput& input) {
  constexpr const char* kExpected =
      "a row for each cell of YOLOX's grids, with a box, objectness and each class's score";
  const Matrix head = input.first_matrix(kExpected);
  const std::vector<Cell> cells = cells_for(head.rows, input.geometry);
  if (head.columns < 6 || cells.size() != head.rows) input.reject_outputs(kExpected);
  Candidates found{.classes = head.columns - 5};
  for (std::size_t at = 0; at < head.rows; ++at) {
    const std::span<const float> row = head.row(at);
    if (!(row[4] > input.min_score)) continue;
    const auto best = std::ranges::max_element(row.subspan(5));
    const auto [x, y, stride] = cells[at];
    if (const float score = row[4] * *best; score > input.min_score)
      found.boxes.push_back(box_around((row[0] + x) * stride, (row[1] + y) * stride,
                                       std::exp(row[2]) * stride, std::exp(row[3]) * stride, score,
                                       static_cast<std::size_t>(best - row.subspan(5).begin())));
  }
  return found;
}

Candidates read_end_to_end(const HeadInput& input) {
  constexpr const char* kExpected = "rows of two corners, a score and a class";
  const Matrix head = input.first_matrix(kExpected);
  if (head.columns < 6) input.reject_outputs(kExpected);
  Candidates found;
  for (std::size_t at = 0; at < head.rows; ++at) {
    const std::span<const float> row = head.row(at);
    if (head.columns > 6 && std::isfinite(row[5]) && row[5] != std::floor(row[5]))
      input.reject_outputs(kExpected);
    if (row[4] > input.min_score)
      found.boxes.push_back({row[0], row[1], row[2], row[3], row[4], label_in(row[5])});
  }
  return found;
}

}  // namespace trtdyno::tasks
