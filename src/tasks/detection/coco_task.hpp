#pragma once

#include "data/objects/objects.hpp"
#include "data/sets/image_set.hpp"
#include "tasks/resampled_task.hpp"

namespace trtdyno::tasks {

/// COCO's figures for detections, wherever they come from.
class CocoTask : public ResampledTask {
 public:
  std::size_t count() const final { return places.size(); }
  bool is_near_chance() const final;
  std::string fingerprint() const override;

 protected:
  /// Both must outlive it. `images` are the labels', or null.
  CocoTask(const data::ObjectLabels& all_labels, const data::ImageSet* images, bool by_masks)
      : labels(all_labels), images_(images), by_masks_(by_masks) {}

  /// `causes` are the likely ones of an AP near zero.
  Figures score(std::string_view causes) const;
  std::vector<DifferingSample> most_different(const ScoredTask& baseline) const final;

  /// For each of the images at `places`.
  virtual const data::ObjectLists& detections() const = 0;

  const data::ObjectLabels& labels;
  data::Places places;
  bool turns_by_exif = false;

 private:
  const data::ImageSet* images_;
  bool by_masks_;
};

/// Detections that a file holds, of all the labels' images.
class StoredDetections final : public CocoTask {
 public:
  StoredDetections(const data::ObjectLabels& all_labels, const data::ImageSet* images,
                   data::ObjectLists found, bool by_masks);

  void add(const data::Batch& batch, const TensorMap& outputs) override;

 protected:
  Figures work_out() const override;
  const data::ObjectLists& detections() const override { return found_; }

 private:
  data::ObjectLists found_;
};

/// Labels, and the images that they are of, in the same order.
struct DetectionSet {
  data::ObjectLabels labels;
  /// Null if there is no `source`.
  std::shared_ptr<const data::ImageSet> images;
};

/// From data.yaml, or from a folder of images and COCO's JSON.
DetectionSet open_detection_set(const std::string& source, const fs::path& labels, bool with_masks,
                                const Reporter& reporter);

}  // namespace trtdyno::tasks
