#pragma once

#include <vector>

#include "trtdyno/options/task.hpp"

namespace trtdyno::tasks {

/// A segmentation model's output for one image.
class ClassMap {
 public:
  /// Takes scores for each class, one channel of a foreground's, or each pixel's class itself.
  /// Rejects any other tensor. `planar` says where the channels are if the shape does not.
  /// `output` is in float32, whatever the model gave.
  ClassMap(const Tensor& output, std::size_t row, bool planar, bool was_floating);

  /// 0 where the output holds the classes themselves.
  std::size_t classes() const { return holds_indices_ ? 0 : std::max<std::size_t>(channels_, 2); }
  bool is_finite() const;

  /// The classes along a row of the image. Scores are interpolated between pixels' centres, as
  /// PyTorch does without align_corners, and classes are the nearest pixel's.
  std::vector<std::int32_t> classes_along(const Geometry& geometry, std::int64_t y) const;

 private:
  std::int32_t best_between(const std::vector<float>& line, double x) const;

  bool holds_indices_ = false;
  std::size_t channels_ = 1;
  std::size_t height_ = 0;
  std::size_t width_ = 0;
  /// What a lone channel has to pass.
  float threshold_ = 0;
  /// With the channels last.
  std::vector<float> values_;
};

}  // namespace trtdyno::tasks
