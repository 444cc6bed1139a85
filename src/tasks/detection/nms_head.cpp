// Models that pick their own boxes: torchvision's, EfficientNMS, MMDeploy's and YOLOv7's.
#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/text.hpp"
#include "tasks/detection/heads.hpp"

namespace trtdyno::tasks {
namespace {

constexpr const char* kPicked = "boxes, their scores and their classes, and perhaps their number";

struct PickedOutputs {
  const Tensor* boxes = nullptr;
  const Tensor* scores = nullptr;
  const Tensor* labels = nullptr;
  const Tensor* count = nullptr;
};

/// By their names where those tell, and else by their shapes and types.
PickedOutputs find_picked(const HeadInput& input) {
  PickedOutputs found;
  for (const Port& port : input.ports) {
    const Tensor& tensor = input.outputs.at(port.name);
    const Shape& shape = tensor.shape();
    const std::string name = lowercase(port.name);
    const bool is_wide = shape.size() >= 2 && (shape.back() == 4 || shape.back() == 5);
    const Tensor** role = &found.scores;
    if (contains(name, "num") || contains(name, "count")) {
      role = &found.count;
    } else if (contains(name, "label") || contains(name, "class") || is_integer(port.dtype)) {
      role = &found.labels;
    } else if (is_wide && !contains(name, "score") && found.boxes == nullptr) {
      role = &found.boxes;
    }
    if (*role == nullptr && shape.size() <= 3) *role = &tensor;
  }
  return found;
}

/// YOLOv7's rows: the image's place in the batch, two corners, a class and a score.
Candidates read_batch_rows(const HeadInput& input, std::span<const float> values) {
  Candidates found;
  for (std::size_t at = 0; at < values.size(); at += 7) {
    const std::span<const float> row = values.subspan(at);
    if (std::cmp_equal(label_in(row[0]), input.image) && row[6] > input.min_score)
      found.boxes.push_back({row[1], row[2], row[3], row[4], row[6], label_in(row[5])});
  }
  return found;
}

}  // namespace

Candidates read_after_nms(const HeadInput& input) {
  if (input.ports.size() == 1) {
    const Tensor& only = input.outputs.at(input.ports.front().name);
    return only.shape().size() == 2 && only.shape().back() == 7
               ? read_batch_rows(input, floats_in(only))
               : read_end_to_end(input);
  }
  const auto [boxes, scores, labels, count] = find_picked(input);
  if (boxes == nullptr || labels == nullptr) input.reject_outputs(kPicked);
  const auto width = static_cast<std::size_t>(boxes->shape().back());
  const bool is_batched =
      boxes->shape().size() == 3 && std::cmp_equal(boxes->shape().front(), input.images);
  if ((!is_batched && input.images != 1) || labels->size() * width != boxes->size() ||
      (width == 4 && (scores == nullptr || scores->size() != labels->size())) ||
      (count != nullptr && count->size() != input.images))
    input.reject_outputs(kPicked);

  const std::size_t room = labels->size() / input.images;
  const std::size_t filled =
      count == nullptr ? room
                       : std::min(room, static_cast<std::size_t>(std::max<std::int64_t>(
                                            label_in(floats_in(*count)[input.image]), 0)));
  Candidates found;
  for (std::size_t at = input.image * room; at < input.image * room + filled; ++at) {
    const std::span<const float> box = floats_in(*boxes).subspan(at * width, width);
    const float score = width == 5 || scores == nullptr ? box.back() : floats_in(*scores)[at];
    if (score > input.min_score)
      found.boxes.push_back(
          {box[0], box[1], box[2], box[3], score, label_in(floats_in(*labels)[at])});
  }
  return found;
}

}  // namespace trtdyno::tasks
