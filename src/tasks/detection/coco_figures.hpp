#pragma once

#include "tasks/detection/coco_matches.hpp"
#include "trtdyno/result/task.hpp"

namespace trtdyno::tasks {

/// Fills in COCO's twelve numbers, the curves of precision and each category's AP. As in
/// pycocotools, a number for sizes that no object has is -1.
void add_coco_figures(const std::vector<CategoryMatches>& matches,
                      const std::vector<data::Category>& categories, TaskResult& task);

/// AP in each of stats::resample()'s resamples of the `images`.
std::vector<double> resample_ap(const std::vector<CategoryMatches>& matches, std::size_t images);

}  // namespace trtdyno::tasks
