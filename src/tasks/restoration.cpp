#include <numeric>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "data/images/output_image.hpp"
#include "data/sets/image_pairs.hpp"
#include "stats/bootstrap.hpp"
#include "tasks/image_quality.hpp"
#include "tasks/labelled_set.hpp"
#include "tasks/resampled_task.hpp"

namespace trtdyno::tasks {
namespace {

/// Image to image: each output against its target.
class Restoration final : public ResampledTask {
 public:
  Restoration(const data::ImagePairs& pairs, const Subject& subject)
      : pairs_(pairs),
        output_(find_output(subject, {"reconstruction"}).name),
        how_(subject.feed.preprocessing.value_or(Preprocessing{})),
        wants_predictions_(subject.wanted.predictions) {
    if (subject.wanted.per_class) reject("--per-class: the task restore has no classes");
    if (how_.fit != "stretch" && how_.fit != "own-size")
      reject(
          "--task restore takes whole images, which {} crops or pads; give --preprocess own-size "
          "or stretch",
          printable(how_.name));
    if (how_.fit == "own-size" && !how_.size.empty()) require_the_input_size();
  }

  void add(const data::Batch& batch, const TensorMap& outputs) override {
    const std::size_t first = count();
    for (const std::size_t sample : batch.samples)
      psnr_.names.push_back(pairs_.images->name_of(sample));
    psnr_.values.resize(count());
    ssim_.resize(count());
    on_all_cores(batch.samples.size(), [&](std::size_t row) {
      score(outputs.at(output_), row, batch.samples[row], first + row);
    });
  }

  std::size_t count() const override { return psnr_.names.size(); }
  std::string fingerprint() const override { return pairs_.hash(); }

 protected:
  Figures work_out() const override {
    Figures found{{.name = "restore",
                   .metric = "psnr",
                   .values = {{"psnr", stats::mean(psnr_.values)}, {"ssim", stats::mean(ssim_)}},
                   .labels = pairs_.folder.string(),
                   .method = "outputs rounded to 8 bits; the mean over the images"}};
    if (wants_predictions_) found.task.predictions = psnr_.to_csv("psnr");
    found.resampled = stats::resample(count(), [&](std::span<const float> weights) {
      return std::inner_product(weights.begin(), weights.end(), psnr_.values.begin(), 0.0) /
             static_cast<double>(count());
    });
    if (not_finite_ > 0) found.diagnostics.push_back(outputs_not_finite(not_finite_));
    return found;
  }

  std::vector<DifferingSample> most_different(const ScoredTask& baseline) const override {
    return psnr_.against(dynamic_cast<const Restoration&>(baseline).psnr_);
  }

 private:
  void require_the_input_size() const {
    for (std::size_t at = 0; const auto& [width, height] : pairs_.images->sizes(how_.exif)) {
      if (width > 0 && Shape{height, width} != how_.size)
        reject(
            "{} is {}x{}, and the model takes only {}; export it with a free height and width, or "
            "give --preprocess stretch",
            quote(pairs_.images->name_of(at)), height, width, format_shape(how_.size));
      ++at;
    }
  }

  void score(const Tensor& output, std::size_t row, std::size_t sample, std::size_t place) {
    const std::optional<data::Image> made = data::image_in(output, row, how_);
    if (!made) {
      ++not_finite_;
      return;
    }
    const fs::path& file = pairs_.partners[sample];
    data::Image target = data::read_partner(
        file, [&](ByteView bytes) { return data::decode_image(bytes, how_.exif); });
    if (target.width != made->width || target.height != made->height ||
        std::min(target.width, target.height) < kSsimWindow)
      reject(
          "{} is {}x{}, and the model's output for it is {}x{}; they must be of one size, and at "
          "least {} on a side",
          quote(file.string()), target.height, target.width, made->height, made->width,
          kSsimWindow);
    const std::size_t channels = data::channels_in(output, how_);
    for (std::size_t at = 0; channels == 1 && at < target.pixels.size(); at += data::kPixelBytes)
      target.pixels[at] = data::luma_of(&target.pixels[at]);
    psnr_.values[place] = psnr(*made, target, channels);
    ssim_[place] = ssim(*made, target, channels);
  }

  const data::ImagePairs& pairs_;
  std::string output_;
  Preprocessing how_;
  bool wants_predictions_;
  SampleFigures psnr_;
  std::vector<double> ssim_;
  std::atomic<std::size_t> not_finite_ = 0;
};

}  // namespace

LabelledSet open_restoration(const std::string& source, const Options& options,
                             const Reporter& reporter) {
  const auto pairs = std::make_shared<const data::ImagePairs>(
      data::open_image_pairs(source, options.labels.list, "target", reporter));
  return {"restore", "psnr", pairs->images, 1, [pairs](const Subject& subject) {
            return std::make_unique<Restoration>(*pairs, subject);
          }};
}

}  // namespace trtdyno::tasks
