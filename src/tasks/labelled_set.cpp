#include "tasks/labelled_set.hpp"

#include "core/fail.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "core/text_file.hpp"
#include "core/units.hpp"
#include "data/images/detector_families.hpp"
#include "data/labels/text_table.hpp"
#include "data/objects/yolo_set.hpp"
#include "data/text/text_rows.hpp"
#include "tasks/task_options.hpp"
#include "tasks/top_k.hpp"
#include "tasks/user_metric.hpp"

namespace trtdyno::tasks {
namespace {

constexpr std::int64_t kBatchOfSmallSamples = 32;

/// Two columns of text, and labels that are fractions.
bool has_graded_pairs(const std::string& source, const Options& options) {
  const data::TextRows rows = data::read_text_rows(source);
  if (data::find_text_columns(rows, options.text.columns, options.labels.column).size() != 2)
    return false;
  for (std::size_t at = 0; at < rows.heading.size(); ++at) {
    if (options.labels.column.empty() ? !data::heads_labels(rows.heading[at])
                                      : options.labels.column != rows.heading[at])
      continue;
    const auto is_fraction = [](const std::string& cell) {
      return std::fmod(to_number(trim(cell)).value_or(0), 1) != 0;
    };
    if (std::ranges::any_of(rows.column(at), is_fraction)) return true;
  }
  return false;
}

std::string infer_task(const std::string& source, const Options& options,
                       const data::PreprocessingHints& hints) {
  const fs::path& labels = options.labels.list;
  if (data::is_yolo_source(source) || !options.images.decode.empty() || options.task.decoder)
    return "detect";
  if (lowercase(labels.extension().string()) == ".json" &&
      contains(read_text_file(labels), "\"annotations\""))
    return "detect";
  if (options.task.ignore_index) return "segment";
  if (is_folder(labels))
    reject("--labels {} could hold masks or target images; give --task segment or --task restore",
           quote(labels.string()));
  if (data::is_text_source(source) && path_exists(source))
    return !options.task.pooling.empty() || has_graded_pairs(source, options) ? "similarity"
                                                                              : "classify";
  return data::stated_decoder(hints).empty() ? "classify" : "detect";
}

std::unique_ptr<ScoredTask> score_classes(const data::Dataset& set, const Subject& subject) {
  const LabelOptions& labels = subject.options.labels;
  const auto labeller = [&set, feed = subject.feed, labels,
                         reporter = subject.reporter](std::int64_t classes) {
    return set.labels(feed, labels, classes, reporter);
  };
  return std::make_unique<TopK>(find_scores(subject.hints.signature.outputs, labels.scores),
                                labeller, labels.offset, &set, subject.wanted);
}

}  // namespace

Options LabelledSet::with_defaults(Options options, const data::PreprocessingHints& hints) const {
  check_task_options(task, options);
  if (!options.task.name.empty() && options.task.name != task)
    reject("--task: give all the models the same one");
  if (task != "custom") options.task.name = task;
  ImageOptions& images = options.images;
  images.exif = images.exif || needs_exif;
  if (task == "restore" && images.preprocess.empty() && !data::stated_preprocessing(hints))
    images.preprocess = "own-size";
  if (task != "classify" && images.preprocess == "auto")
    reject("--preprocess auto is for classifiers; name the model's own");
  return options;
}

LabelledSet open_labelled(const std::string& source, const Options& options,
                          const data::PreprocessingHints& hints, const Metric& metric,
                          const std::vector<Port>& inputs, const Reporter& reporter) {
  std::string task = options.task.name;
  if (!task.empty())
    require_choice("--task", task, {"classify", "detect", "segment", "restore", "similarity"});
  if (metric) task = "custom";
  if (task.empty()) task = infer_task(source, options, hints);
  check_task_options(task, options);
  if (task == "detect") {
    LabelledSet set = open_detection(source, options, reporter);
    if (data::gives_unbatched_boxes(hints.signature)) set.usual_batch = 1;
    return set;
  }
  if (task == "segment") return open_segmentation(source, options, reporter);
  if (task == "restore") return open_restoration(source, options, reporter);
  if (task == "similarity") return open_similarity(source);

  const std::shared_ptr<const data::Dataset> set =
      data::open_dataset(source, data::Split::validation, "--data", inputs, reporter);
  const auto score = [set, metric](const Subject& subject) -> std::unique_ptr<ScoredTask> {
    if (metric) return std::make_unique<UserMetric>(metric, *set, subject.wanted.metric != nullptr);
    return score_classes(*set, subject);
  };
  return {task, metric ? "custom" : "accuracy", set, kBatchOfSmallSamples, score};
}

}  // namespace trtdyno::tasks
