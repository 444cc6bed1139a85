#include <future>

#include "core/clock.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "data/objects/coco_json.hpp"
#include "operations/accuracy_gate.hpp"
#include "operations/scored_models.hpp"
#include "result/fields.hpp"
#include "tasks/detection/coco_task.hpp"
#include "tasks/task_options.hpp"
#include "trtdyno/accuracy.hpp"

namespace trtdyno {
namespace {

void check_for_files(const Options& options, const EvaluateOptions& wanted) {
  tasks::check_task_options("predictions", options);
  if (!options.task.name.empty() && options.task.name != "detect")
    reject("--task {}: a file of results is for the task detect", printable(options.task.name));
  if (!options.task.iou_type.empty())
    require_choice("--iou-type", options.task.iou_type, {"bbox", "segm"});
  const auto written = [](const Options& own) {
    return FieldWriter().write(Options{.backend = own.backend,
                                       .inputs = own.inputs,
                                       .recipe = own.recipe,
                                       .load = own.load,
                                       .cache = own.cache,
                                       .images = own.images,
                                       .text = own.text});
  };
  if (written(options) != written({}) || wanted.data.samples || wanted.predictions || wanted.metric)
    reject(
        "no model runs for a file of results, and all of it is scored; give only the labels, and "
        "options for the gate and the reports");
}

bool scores_masks(const data::CocoResults& results, const std::string& iou_type,
                  const Reporter& reporter) {
  if (!iou_type.empty()) return iou_type == "segm";
  if (results.has_masks() && results.has_boxes())
    reporter.note(
        "masks-scored",
        "the results have both masks and boxes: scoring the masks (set it with --iou-type)");
  return results.has_masks();
}

}  // namespace

Report evaluate_predictions(const std::vector<fs::path>& files, const Options& options,
                            const EvaluateOptions& wanted) {
  if (files.empty()) reject("give a file of results to evaluate");
  check_for_files(options, wanted);
  const Reporter reporter(options.observer);
  const auto open = [&](bool with_masks) {
    return tasks::open_detection_set(wanted.data.source, options.labels.list, with_masks, reporter);
  };
  auto with_boxes = std::async(std::launch::async, open, false);
  std::optional<data::CocoResults> results(files.front());
  const bool by_masks = scores_masks(*results, options.task.iou_type, reporter);
  const tasks::DetectionSet set = by_masks ? open(true) : with_boxes.get();

  Names names;
  for (const fs::path& file : files) names.push_back(file.filename());
  Names images;
  for (const data::LabelledImage& image : set.labels.images) images.push_back(image.file);
  const std::string hash = operations::hash_of_samples(images);
  const operations::AccuracyGateCheck gate(wanted, names, "ap", images);

  std::deque<operations::ScoredModel> models;
  for (const fs::path& file : files) {
    reporter.throw_if_cancelled();
    if (!results) results.emplace(file);
    // Not inside the braces below: GCC 12 would destroy the Result twice if this threw.
    auto task = std::make_unique<tasks::StoredDetections>(
        set.labels, set.images.get(), results->read(set.labels, by_masks), by_masks);
    models.push_back({Reporter(options.observer),
                      {.name = file.filename(), .model = {.path = file}},
                      {},
                      std::move(task)});
    results.reset();
  }
  const Nanos start = now();
  Report report = operations::report_scores(models);
  for (Result& result : report.results) {
    result.wall_ms.measure = ms_since(start);
    reporter.add_to(result);
    if (!result.task) continue;
    result.task->data = wanted.data.source;
    result.task->samples_hash = hash;
    if (!wanted.per_class) result.task->per_class.clear();
  }
  gate.add_to(report, reporter);
  return report;
}

}  // namespace trtdyno
