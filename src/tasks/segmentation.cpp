#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "data/sets/image_pairs.hpp"
#include "stats/bootstrap.hpp"
#include "tasks/class_map.hpp"
#include "tasks/labelled_set.hpp"
#include "tasks/resampled_task.hpp"

namespace trtdyno::tasks {
namespace {

constexpr int kUsualIgnoreIndex = 255;
constexpr std::size_t kMostMaskClasses = 65'536;

struct PixelCounts {
  double labelled = 0;
  double predicted = 0;
  double right = 0;

  double iou() const { return right / (labelled + predicted - right); }
};

/// Of the classes that an image's mask or its output has.
using ClassCounts = std::vector<std::pair<std::size_t, PixelCounts>>;

/// Over the classes that are labelled or predicted anywhere.
double mean_iou(const std::vector<PixelCounts>& classes) {
  std::vector<double> each;
  for (const PixelCounts& one : classes) {
    if (one.labelled + one.predicted > 0) each.push_back(one.iou());
  }
  return each.empty() ? NAN : stats::mean(each);
}

class Segmentation final : public ResampledTask {
 public:
  Segmentation(const data::ImagePairs& pairs, const Subject& subject)
      : pairs_(pairs),
        subject_(subject),
        output_(find_output(subject, {"logits", "out"}).name),
        ignored_(subject.options.task.ignore_index.value_or(kUsualIgnoreIndex)) {
    require_whole_images(subject, "segment");
  }

  void add(const data::Batch& batch, const TensorMap& outputs) override {
    const std::size_t first = count();
    for (const std::size_t sample : batch.samples) names_.push_back(pairs_.images->name_of(sample));
    records_.resize(count());
    const bool planar = subject_.feed.preprocessing.value_or(Preprocessing{}).layout != "nhwc";
    const Tensor& given = outputs.at(output_);
    std::optional<Tensor> widened;
    const Tensor& floats =
        given.dtype() == DType::float32 ? given : widened.emplace(cast(given, DType::float32));
    on_all_cores(batch.samples.size(), [&](std::size_t row) {
      records_[first + row] =
          count_pixels(ClassMap(floats, row, planar, is_floating(given.dtype())),
                       pairs_.partners[batch.samples[row]], batch.geometry[row]);
    });
  }

  std::size_t count() const override { return names_.size(); }
  std::string fingerprint() const override {
    return fmt::format("{} {} {}", pairs_.hash(), ignored_, subject_.options.labels.offset);
  }

 protected:
  Figures work_out() const override {
    const std::vector<PixelCounts> classes = totals(std::vector<float>(count(), 1));
    PixelCounts all;
    Figures found{
        {.name = "segment",
         .metric = "miou",
         .labels = pairs_.folder.string(),
         .method = fmt::format("at the masks' size, without their pixels of {}", ignored_)}};
    const Names& names = subject_.feed.classes;
    for (std::size_t index = 0; index < classes.size(); ++index) {
      const PixelCounts& one = classes[index];
      all = {all.labelled + one.labelled, 0, all.right + one.right};
      if (subject_.wanted.per_class && one.labelled + one.predicted > 0)
        found.task.per_class.push_back({static_cast<std::int64_t>(index),
                                        index < names.size() ? names[index] : "",
                                        static_cast<std::size_t>(one.labelled), one.iou()});
    }
    if (all.labelled == 0)
      reject("every pixel of the masks is {}, which does not count; check --ignore-index",
             ignored_);
    found.task.values = {{"miou", mean_iou(classes)}, {"pixel_accuracy", all.right / all.labelled}};
    if (subject_.wanted.predictions) found.task.predictions = accuracies().to_csv("pixel_accuracy");
    found.resampled = stats::resample(
        count(), [&](std::span<const float> weights) { return mean_iou(totals(weights)); });
    if (not_finite_ > 0) found.diagnostics.push_back(outputs_not_finite(not_finite_));
    if (has_ignored_ && !subject_.options.task.ignore_index &&
        classes.front().labelled == all.labelled)
      reject(
          "the masks hold only 0 and 255, and 255 does not count; save the foreground as 1, or "
          "give --ignore-index 255 if that is meant");
    return found;
  }

  std::vector<DifferingSample> most_different(const ScoredTask& baseline) const override {
    return accuracies().against(dynamic_cast<const Segmentation&>(baseline).accuracies());
  }

 private:
  std::size_t class_of(int value, std::size_t classes, const fs::path& file) const {
    const int index = value + subject_.options.labels.offset;
    if (index < 0 || std::cmp_greater_equal(index, classes))
      reject(
          "{} has a pixel of class {}, and the model's are 0 to {}; check --ignore-index and "
          "--label-offset",
          quote(file.string()), index, classes - 1);
    return static_cast<std::size_t>(index);
  }

  ClassCounts count_pixels(const ClassMap& output, const fs::path& file, const Geometry& geometry) {
    const data::LabelMask mask = data::read_partner(file, data::decode_mask);
    if (mask.size.width != geometry.width || mask.size.height != geometry.height)
      reject("{} is {}x{}, and its image is {}x{}; they must be of one size", quote(file.string()),
             mask.size.height, mask.size.width, geometry.height, geometry.width);
    const bool finite = output.is_finite();
    not_finite_ += finite ? 0 : 1;
    std::vector<PixelCounts> counts(output.classes() > 0 ? output.classes() : kMostMaskClasses);
    auto value = mask.values.begin();
    for (std::int64_t y = 0; y < geometry.height; ++y) {
      for (const std::int32_t predicted :
           finite ? output.classes_along(geometry, y)
                  : std::vector(static_cast<std::size_t>(geometry.width), -1)) {
        const int given = *value++;
        if (given == ignored_) continue;
        const std::size_t label = class_of(given, counts.size(), file);
        ++counts[label].labelled;
        if (predicted >= 0 && std::cmp_less(predicted, counts.size()))
          ++counts[static_cast<std::size_t>(predicted)].predicted;
        if (std::cmp_equal(predicted, label)) ++counts[label].right;
      }
    }
    if (holds(mask.values, ignored_)) has_ignored_ = true;
    ClassCounts present;
    for (std::size_t index = 0; index < counts.size(); ++index) {
      if (counts[index].labelled + counts[index].predicted > 0)
        present.emplace_back(index, counts[index]);
    }
    return present;
  }

  std::vector<PixelCounts> totals(std::span<const float> weights) const {
    std::vector<PixelCounts> sums;
    for (std::size_t at = 0; at < records_.size(); ++at) {
      for (const auto& [index, own] : records_[at]) {
        if (index >= sums.size()) sums.resize(index + 1);
        sums[index].labelled += weights[at] * own.labelled;
        sums[index].predicted += weights[at] * own.predicted;
        sums[index].right += weights[at] * own.right;
      }
    }
    return sums;
  }

  SampleFigures accuracies() const {
    SampleFigures each{names_};
    for (const ClassCounts& record : records_) {
      PixelCounts all;
      for (const auto& [index, own] : record)
        all = {all.labelled + own.labelled, 0, all.right + own.right};
      each.values.push_back(all.right / all.labelled);
    }
    return each;
  }

  const data::ImagePairs& pairs_;
  Subject subject_;
  std::string output_;
  int ignored_;
  Names names_;
  std::vector<ClassCounts> records_;
  std::atomic<std::size_t> not_finite_ = 0;
  std::atomic<bool> has_ignored_ = false;
};

}  // namespace

LabelledSet open_segmentation(const std::string& source, const Options& options,
                              const Reporter& reporter) {
  constexpr std::int64_t kBatch = 4;
  const auto pairs = std::make_shared<const data::ImagePairs>(
      data::open_image_pairs(source, options.labels.list, "mask", reporter));
  return {"segment", "miou", pairs->images, kBatch, [pairs](const Subject& subject) {
            return std::make_unique<Segmentation>(*pairs, subject);
          }};
}

}  // namespace trtdyno::tasks
