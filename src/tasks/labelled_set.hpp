#pragma once

#include "tasks/scored_task.hpp"

namespace trtdyno::tasks {

/// Samples with their labels, which make a task for each model.
struct LabelledSet {
  /// As --task has it, or "custom".
  std::string task;
  /// A key of TaskResult::values.
  std::string metric;
  std::shared_ptr<const data::Dataset> samples;
  /// Where neither the model nor the options set one.
  std::int64_t usual_batch = 1;
  /// Rejects a model that is already known not to fit. The set must outlive the task.
  std::function<std::unique_ptr<ScoredTask>(const Subject&)> score;
  /// Labels refer to images as their EXIF orientation turns them.
  bool needs_exif = false;

  /// With the preprocessing that the task brings, where nothing else tells any.
  Options with_defaults(Options options, const data::PreprocessingHints& hints) const;
};

/// For the task that the options name, or that the data and the hints leave no doubt of.
/// `inputs` are as for data::open_dataset().
LabelledSet open_labelled(const std::string& source, const Options& options,
                          const data::PreprocessingHints& hints, const Metric& metric,
                          const std::vector<Port>& inputs, const Reporter& reporter);

LabelledSet open_detection(const std::string& source, const Options& options,
                           const Reporter& reporter);
LabelledSet open_segmentation(const std::string& source, const Options& options,
                              const Reporter& reporter);
LabelledSet open_restoration(const std::string& source, const Options& options,
                             const Reporter& reporter);
LabelledSet open_similarity(const std::string& source);

}  // namespace trtdyno::tasks
