#include <cmath>

#include "tasks/detection/heads.hpp"

namespace trtdyno::tasks {
namespace {

constexpr const char* kQueries = "each query's scores and its box";
/// COCO's 91 ids, and no object.
constexpr std::size_t kCocoWithNone = 92;

/// A query's box is its centre and its size, as shares of the input.
Detection query_box(std::span<const float> box, const Geometry& geometry, double score,
                    std::size_t label) {
  const auto width = static_cast<double>(geometry.input_width);
  const auto height = static_cast<double>(geometry.input_height);
  return box_around(box[0] * width, box[1] * height, box[2] * width, box[3] * height, score, label);
}

/// The logits and the boxes: by their usual names, or else by their widths.
std::pair<Matrix, Matrix> find_queries(const HeadInput& input) {
  for (const auto& [logits, boxes] :
       {std::pair{"logits", "pred_boxes"}, {"pred_logits", "pred_boxes"}, {"labels", "dets"}}) {
    if (input.outputs.contains(logits) && input.outputs.contains(boxes))
      return {input.matrix(logits, kQueries), input.matrix(boxes, kQueries)};
  }
  if (input.ports.size() != 2) input.reject_outputs(kQueries);
  const Matrix first = input.matrix(input.ports[0].name, kQueries);
  const Matrix second = input.matrix(input.ports[1].name, kQueries);
  return second.columns == 4 ? std::pair(first, second) : std::pair(second, first);
}

/// Ultralytics' RT-DETR: a box, and then a score and a class, or each class's score.
Candidates read_joined_queries(const HeadInput& input) {
  const Matrix head = input.first_matrix(kQueries);
  if (head.columns < 5) input.reject_outputs(kQueries);
  bool has_classes = head.columns == 6;
  for (std::size_t at = 0; has_classes && at < head.rows; ++at)
    has_classes = !(head.row(at)[5] > std::floor(head.row(at)[5]));
  Candidates found{.classes = has_classes ? std::nullopt : std::optional(head.columns - 4)};
  for (std::size_t at = 0; at < head.rows; ++at) {
    const std::span<const float> scores =
        head.row(at).subspan(4, has_classes ? 1 : std::dynamic_extent);
    const auto best = std::ranges::max_element(scores);
    if (!(*best > input.min_score)) continue;
    found.boxes.push_back(query_box(head.row(at), input.geometry, *best,
                                    static_cast<std::size_t>(best - scores.begin())));
    if (has_classes) found.boxes.back().label = label_in(head.row(at)[5]);
  }
  return found;
}

}  // namespace

Candidates read_sigmoid_detr(const HeadInput& input) {
  if (input.ports.size() == 1) return read_joined_queries(input);
  if (input.outputs.contains("scores")) return read_after_nms(input);
  const auto [logits, boxes] = find_queries(input);
  if (boxes.columns != 4 || boxes.rows != logits.rows) input.reject_outputs(kQueries);
  Candidates found{.classes = logits.columns};
  for (std::size_t at = 0; at < logits.values.size(); ++at) {
    if (const double score = 1 / (1 + std::exp(-double{logits.values[at]}));
        score > input.min_score)
      found.boxes.push_back(
          query_box(boxes.row(at / logits.columns), input.geometry, score, at % logits.columns));
  }
  return found;
}

Candidates read_detr(const HeadInput& input) {
  const auto [logits, boxes] = find_queries(input);
  const bool has_none = input.named_classes > 0 ? logits.columns == input.named_classes + 1
                                                : logits.columns == kCocoWithNone ||
                                                      logits.columns == input.categories + 1;
  if (!has_none) return read_sigmoid_detr(input);
  if (boxes.columns != 4 || boxes.rows != logits.rows) input.reject_outputs(kQueries);
  Candidates found{.classes = logits.columns - 1};
  for (std::size_t at = 0; at < logits.rows; ++at) {
    const std::span<const float> row = logits.row(at);
    const auto best = std::max_element(row.begin(), row.end() - 1);
    double sum = 0;
    for (const float logit : row) sum += std::exp(double{logit} - *best);
    if (1 / sum > input.min_score)
      found.boxes.push_back(query_box(boxes.row(at), input.geometry, 1 / sum,
                                      static_cast<std::size_t>(best - row.begin())));
  }
  return found;
}

}  // namespace trtdyno::tasks
