#include "tasks/detection/coco_task.hpp"

#include <absl/strings/escaping.h>
#include <fmt/ranges.h>

#include <numeric>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "data/labels/text_table.hpp"
#include "data/objects/coco_json.hpp"
#include "data/objects/yolo_set.hpp"
#include "tasks/detection/box_reader.hpp"
#include "tasks/detection/coco_figures.hpp"

namespace trtdyno::tasks {
namespace {

constexpr double kApNearZero = 0.02;
/// Below this, a detection is no reason to look at an image.
constexpr double kLeastScoreToShow = 0.25;
constexpr std::size_t kMostBoxesToShow = 30;
constexpr int kThumbnailSide = 480;

Detection corners_of(const data::Object& object) {
  const auto [x, y, width, height] = object.box;
  return {x, y, x + width, y + height, object.score, object.category};
}

/// The scores of `own` that the most alike box among the `others` does not account for.
double score_without_counterpart(const std::vector<data::Object>& own,
                                 const std::vector<data::Object>& others) {
  double sum = 0;
  for (const data::Object& one : own) {
    if (one.score < kLeastScoreToShow) continue;
    double shared = 0;
    for (const data::Object& other : others) {
      if (other.category == one.category)
        shared = std::max(shared,
                          (other.box == one.box ? 1 : iou_of(corners_of(one), corners_of(other))) *
                              std::min(one.score, other.score));
    }
    sum += one.score - shared;
  }
  return sum;
}

std::vector<NamedBox> boxes_to_show(const std::vector<data::Object>& found,
                                    const data::ObjectLabels& labels) {
  std::vector<NamedBox> boxes;
  for (const data::Object& one : found) {
    if (one.score >= kLeastScoreToShow)
      boxes.push_back({{one.box.begin(), one.box.end()},
                       labels.categories[static_cast<std::size_t>(one.category)].name,
                       one.score});
  }
  std::ranges::stable_sort(boxes, std::greater(), &NamedBox::score);
  boxes.resize(std::min(boxes.size(), kMostBoxesToShow));
  return boxes;
}

/// A file is where the labels say, or else its name is in the folder itself.
Names find_labelled_images(const fs::path& folder, const data::ObjectLabels& labels) {
  if (!is_folder(folder))
    reject("give --data with the folder of the images that {} labels; {} is none",
           quote(labels.source), quote(folder.string()));
  std::map<std::string, std::string> at_top;
  Names names;
  for (const data::LabelledImage& image : labels.images) {
    if (!image.file.empty() && path_exists(folder / image.file)) {
      names.push_back(image.file);
      continue;
    }
    for (const fs::path& file : at_top.empty() ? list_folder(folder) : std::vector<fs::path>())
      at_top.emplace(data::composed(file.filename()), file.filename());
    const auto found = at_top.find(data::composed(fs::path(image.file).filename()));
    if (found == at_top.end())
      reject(
          "{} has the image {}, with the id {}, which is not in {}; give the folder that holds "
          "them all",
          quote(labels.source), quote(image.file), printable(image.id), quote(folder.string()));
    names.push_back(found->second);
  }
  Names sorted = names;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end())
    reject("{} has two images that are both {}; give each its own file", quote(labels.source),
           quote(*twice));
  return names;
}

}  // namespace

bool CocoTask::is_near_chance() const { return figures().task.value < kApNearZero; }

std::string CocoTask::fingerprint() const {
  return hash_of([&](const ByteSink& sink) {
    for (const std::vector<data::Object>& objects : labels.objects) {
      for (const data::Object& one : objects)
        sink(as_bytes(fmt::format("{} {} {} {};", fmt::join(one.box, " "), one.area, one.category,
                                  one.is_crowd)));
      sink(as_bytes("\n"));
    }
  });
}

CocoTask::Figures CocoTask::score(std::string_view causes) const {
  const std::vector<CategoryMatches> matches =
      match_detections(labels, places, detections(), by_masks_);
  Figures found{{.name = "detect",
                 .metric = "ap",
                 .labels = labels.source,
                 .method = by_masks_ ? "masks" : "boxes"},
                resample_ap(matches, count())};
  add_coco_figures(matches, labels.categories, found.task);
  if (found.task.per_class.empty())
    reject("{} labels no object in these images, so there is no AP", quote(labels.source));
  // Resampling a category's few objects shows too little of how it varies, and a lone one nothing.
  for (const ClassScore& one : found.task.per_class)
    found.variance_factor += 1 / static_cast<double>(one.count * found.task.per_class.size());
  if (const double ap = found.task.values.at("ap"); ap < kApNearZero)
    found.diagnostics.push_back(diagnose(Severity::warning, "ap-near-zero",
                                         "AP is {ap_percent:.1f}%, near zero. Likely causes: {0}",
                                         causes, fmt::arg("ap_percent", 100 * ap)));
  return found;
}

std::vector<DifferingSample> CocoTask::most_different(const ScoredTask& baseline) const {
  const data::ObjectLists& old = dynamic_cast<const CocoTask&>(baseline).detections();
  const data::ObjectLists& own = detections();
  std::vector<double> differences;
  for (std::size_t at = 0; !by_masks_ && at < own.size(); ++at)
    differences.push_back(score_without_counterpart(own[at], old[at]) +
                          score_without_counterpart(old[at], own[at]));
  std::vector<DifferingSample> samples;
  for (const std::size_t at : largest_of(differences)) {
    const data::LabelledImage& image = labels.images[places[at]];
    DifferingSample& sample = samples.emplace_back(DifferingSample{
        image.file.empty() ? image.id : image.file, differences[at], image.size.width,
        image.size.height, "", boxes_to_show(old[at], labels), boxes_to_show(own[at], labels)});
    if (images_ == nullptr) continue;
    try {
      const data::Image whole =
          data::decode_image(read_file(images_->path_of(places[at])).view(), turns_by_exif);
      sample.width = whole.width;
      sample.height = whole.height;
      sample.jpeg = absl::Base64Escape(data::encode_thumbnail(whole, kThumbnailSide));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the boxes are drawn without it
    }
  }
  return samples;
}

StoredDetections::StoredDetections(const data::ObjectLabels& all_labels,
                                   const data::ImageSet* images, data::ObjectLists found,
                                   bool by_masks)
    : CocoTask(all_labels, images, by_masks), found_(std::move(found)) {
  places = data::spread(found_.size(), found_.size());
  turns_by_exif = data::is_yolo_source(labels.source);
}

void StoredDetections::add(const data::Batch& /*batch*/, const TensorMap& /*outputs*/) {
  fail("a file of results takes no model's outputs");
}

CocoTask::Figures StoredDetections::work_out() const {
  return score(
      "the boxes are not x, y, width and height in the image's pixels; the category ids are the "
      "classes' indices; the results cover few of the images");
}

DetectionSet open_detection_set(const std::string& source, const fs::path& labels, bool with_masks,
                                const Reporter& reporter) {
  if (data::is_yolo_source(source)) {
    if (!labels.empty())
      reject(
          "--labels: {} has labels of its own; leave the option out, or give --data the folder of "
          "images",
          quote(source));
    if (with_masks)
      reject(
          "masks are scored against COCO's JSON; give it with --labels, or give --iou-type bbox");
    const std::shared_ptr<const data::ImageSet> images =
        data::open_yolo_images(source, data::Split::validation, reporter);
    return {data::read_yolo_labels(source, *images, reporter), images};
  }
  if (labels.empty() || is_folder(labels))
    reject("a detector needs --labels with COCO's JSON, or --data with a YOLO set's data.yaml");
  DetectionSet set{data::read_coco_labels(labels, with_masks)};
  if (!source.empty())
    set.images = std::make_shared<data::ImageSet>(source, find_labelled_images(source, set.labels));
  return set;
}

}  // namespace trtdyno::tasks
