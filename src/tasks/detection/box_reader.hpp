#pragma once

#include "tasks/detection/heads.hpp"
#include "tasks/scored_task.hpp"

namespace trtdyno::tasks {

/// A family's head, with the thresholds that its own library scores it with.
struct Head {
  std::string_view name;
  Candidates (*read)(const HeadInput&) = nullptr;
  double min_score = 0;
  std::optional<double> nms_iou;
  std::size_t max_detections = SIZE_MAX;
  /// Cuts boxes off at the image's edges.
  bool clips = false;
};

/// From a model's outputs to the detections that count, in each image's own pixels.
class BoxReader {
 public:
  /// Rejects a model whose head is not known, and thresholds that make no sense.
  BoxReader(const Subject& subject, const data::Dataset& set, std::size_t categories);

  struct Found : Candidates {
    bool is_finite = true;
  };

  /// For each of the batch's samples.
  std::vector<Found> read(const data::Batch& batch, const TensorMap& outputs) const;
  /// Reads zeros, where the outputs' shapes are fixed, which rejects a head that does not fit.
  std::optional<std::size_t> count_classes() const;

  std::string_view name() const { return head_.name; }
  std::string describe() const;

 private:
  Found finish(Candidates candidates, const Geometry& geometry) const;

  const Subject& subject_;
  const data::Dataset& set_;
  std::size_t categories_;
  Head head_;
};

double iou_of(const Detection& a, const Detection& b);

}  // namespace trtdyno::tasks
