#include "core/fail.hpp"
#include "data/images/detector_families.hpp"
#include "data/objects/coco_json.hpp"
#include "data/objects/yolo_set.hpp"
#include "tasks/detection/box_reader.hpp"
#include "tasks/detection/category_map.hpp"
#include "tasks/detection/coco_task.hpp"
#include "tasks/labelled_set.hpp"

namespace trtdyno::tasks {
namespace {

/// Keeps a model's detections, and nothing else of its outputs.
class Detector final : public CocoTask {
 public:
  Detector(const DetectionSet& set, Subject subject)
      : CocoTask(set.labels, set.images.get(), false),
        subject_(std::move(subject)),
        reader_(subject_, *set.images, labels.categories.size()) {
    require_whole_images(subject_, "detect");
    turns_by_exif = subject_.feed.preprocessing.value_or(Preprocessing{}).exif;
    classes_ = {subject_.feed.classes, reader_.count_classes()};
    if (reader_.name() == "end-to-end") classes_.gives_ids = false;
    if (reader_.name() == "nms")
      classes_.gives_ids = data::gives_unbatched_boxes(subject_.hints.signature);
    category_map();
  }

  void add(const data::Batch& batch, const TensorMap& outputs) override {
    for (std::size_t row = 0; row < batch.samples.size(); ++row)
      check_size(labels.images[batch.samples[row]], batch.geometry[row]);
    for (BoxReader::Found& found : reader_.read(batch, outputs)) {
      if (found.classes && std::exchange(classes_.count, found.classes) != found.classes)
        category_map();
      for (const Detection& box : found.boxes) classes_.seen.insert(box.label);
      not_finite_ += found.is_finite ? 0U : 1U;
      boxes_.push_back(std::move(found.boxes));
    }
    places.insert(places.end(), batch.samples.begin(), batch.samples.end());
  }

  bool adds_in_background() const override { return !subject_.options.task.decoder; }

  std::string fingerprint() const override { return CocoTask::fingerprint() + reader_.describe(); }

 protected:
  Figures work_out() const override {
    Figures found = score(
        "the model is of another family (--decode); it takes other preprocessing (--preprocess, "
        "--channels, --pixel-max); "
        "its classes are in another order (--class-map); its weights are not trained");
    found.task.method = reader_.describe();
    found.task.labels += ", with classes by " + category_map().source;
    if (subject_.wanted.predictions)
      found.task.predictions = data::encode_coco_results(labels, places, detections());
    if (!subject_.wanted.per_class) found.task.per_class.clear();
    if (not_finite_ > 0) found.diagnostics.push_back(outputs_not_finite(not_finite_));
    return found;
  }

  /// Only once all are seen can the classes be told of a head that does not count them.
  const data::ObjectLists& detections() const override {
    if (objects_.size() == boxes_.size()) return objects_;
    const CategoryMap map = category_map();
    objects_.clear();
    for (const std::vector<Detection>& boxes : boxes_) {
      std::vector<data::Object>& objects = objects_.emplace_back();
      for (const auto& [x0, y0, x1, y1, confidence, label] : boxes) {
        if (map[label] >= 0)
          objects.push_back(
              {{x0, y0, x1 - x0, y1 - y0}, (x1 - x0) * (y1 - y0), confidence, map[label]});
      }
    }
    return objects_;
  }

 private:
  CategoryMap category_map() const {
    return map_categories(labels, classes_, subject_.options.labels);
  }

  void check_size(const data::LabelledImage& image, const Geometry& geometry) const {
    if (image.size.width > 0 &&
        (image.size.width != geometry.width || image.size.height != geometry.height))
      reject(
          "{} gives {}, with the id {}, a width and a height of {} and {}, and the file has {} and "
          "{}; its boxes would not fit. If EXIF turns the image, {}",
          quote(labels.source), quote(image.file), printable(image.id), image.size.width,
          image.size.height, geometry.width, geometry.height,
          turns_by_exif ? "label it upright, or remove the tag" : "give --exif");
  }

  Subject subject_;
  BoxReader reader_;
  ClassEvidence classes_;
  std::vector<std::vector<Detection>> boxes_;
  mutable data::ObjectLists objects_;
  std::size_t not_finite_ = 0;
};

}  // namespace

LabelledSet open_detection(const std::string& source, const Options& options,
                           const Reporter& reporter) {
  constexpr std::int64_t kBatch = 16;
  if (source.empty())
    reject("give --data with the folder of images, or with a YOLO set's data.yaml");
  const auto set = std::make_shared<const DetectionSet>(
      open_detection_set(source, options.labels.list, false, reporter));
  if (std::ranges::all_of(set->labels.objects, &std::vector<data::Object>::empty))
    reject("{} labels no object, so there is no AP", quote(set->labels.source));
  return {"detect",
          "ap",
          set->images,
          kBatch,
          [set](const Subject& subject) { return std::make_unique<Detector>(*set, subject); },
          data::is_yolo_source(source)};
}

}  // namespace trtdyno::tasks
