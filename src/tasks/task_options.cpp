#include "tasks/task_options.hpp"

#include "core/fail.hpp"

namespace trtdyno::tasks {
namespace {

Names those_given(std::initializer_list<std::pair<const char*, bool>> options) {
  Names names;
  for (const auto& [name, given] : options) {
    if (given) names.emplace_back(name);
  }
  return names;
}

}  // namespace

Names task_options_given(const TaskOptions& options) {
  return those_given({{"--task", !options.name.empty()},
                      {"a function for decode", options.decoder != nullptr},
                      {"--min-score", options.min_score.has_value()},
                      {"--nms-iou", options.nms_iou.has_value()},
                      {"--max-detections", options.max_detections.has_value()},
                      {"--iou-type", !options.iou_type.empty()},
                      {"--ignore-index", options.ignore_index.has_value()},
                      {"--pooling", !options.pooling.empty()}});
}

void check_task_options(const std::string& task, const Options& options) {
  static const std::map<std::string, Names> taken{
      {"classify",
       {"--task", "--labels", "--class-map", "--label-offset", "--label-column", "--scores"}},
      {"detect",
       {"--task", "--labels", "--class-map", "--label-offset", "--decode", "a function for decode",
        "--min-score", "--nms-iou", "--max-detections"}},
      {"predictions", {"--task", "--labels", "--iou-type"}},
      {"segment", {"--task", "--labels", "--label-offset", "--scores", "--ignore-index"}},
      {"restore", {"--task", "--labels", "--scores"}},
      {"similarity", {"--task", "--label-column", "--scores", "--pooling"}},
      {"custom", {"--decode"}}};
  const LabelOptions& labels = options.labels;
  Names given = those_given({{"--labels", !labels.list.empty()},
                             {"--class-map", !labels.class_map.empty()},
                             {"--label-offset", labels.offset != 0},
                             {"--label-column", !labels.column.empty()},
                             {"--scores", !labels.scores.empty()},
                             {"--decode", !options.images.decode.empty()}});
  std::ranges::copy(task_options_given(options.task), std::back_inserter(given));
  std::erase_if(given, [&](const std::string& name) { return holds(taken.at(task), name); });
  if (given.empty()) return;
  if (task == "custom")
    reject("options for labels and tasks apply to a task's own metric; leave out {}", join(given));
  reject("{} cannot apply to {}; leave that out", join(given),
         task == "predictions" ? "a file of results" : "the task " + task);
}

}  // namespace trtdyno::tasks
