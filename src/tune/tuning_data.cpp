#include "tune/tuning_data.hpp"

#include <set>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "prepare/feeding.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/samples.hpp"

namespace trtdyno::tuning {
namespace {

constexpr std::size_t kUsualSamples = 4096;
constexpr std::size_t kUsualSamplesForError = 128;
constexpr std::size_t kFewestSamples = 4;
constexpr std::size_t kMostToSearchOn = 512;
constexpr std::size_t kMostBytesAtOnce = std::size_t{384} << 20U;

void for_each_sample_hash(
    const data::BatchSource& source, const data::Feed& feed,
    const std::function<void(std::size_t place, const std::string& hash)>& visit) {
  source.for_each([&](std::size_t /*feed*/, const data::Batch& batch) {
    for (std::size_t row = 0; row < batch.samples.size(); ++row) {
      std::vector<ByteView> parts;
      for (const TensorInfo& input : feed.inputs) {
        const ByteView all = batch.inputs.at(input.name).bytes();
        const std::size_t size = all.size() / batch.rows;
        parts.push_back(holds(feed.whole, input.name) ? all : all.subspan(row * size, size));
      }
      visit(batch.samples[row], content_hash(parts));
    }
  });
}

}  // namespace

TuningData::TuningData(const Model& model, const Options& options, const TuneOptions& tune,
                       Reporter reporter)
    : tune_(tune),
      reporter_(std::move(reporter)),
      set_(data::open_dataset(tune.data.source, data::Split::validation, "--data",
                              runtime::onnx_of(model).signature.inputs, reporter_)) {
  const Signature& signature = runtime::onnx_of(model).signature;
  prepare::Feeding feeding = prepare::plan_feeding(*set_, model, signature, options, {}, reporter_);
  layout_ = {feeding.feed,
             prepare::plan_inputs(signature, feeding.options, reporter_).make(signature.inputs)};
  inputs_ = std::move(feeding.options.inputs);
  for (const TensorInfo& input : layout_.feed.inputs) inputs_.tensors.erase(input.name);
  read_labels(signature, options.labels);
  choose_samples();
  keep_apart_from_calibration(model, options);
  // Generated values would give another time than real ones.
  for (const TensorInfo& input : layout_.feed.inputs) {
    if (!find_named(signature.inputs, input.name)->use.drives.empty()) time_on_real_samples();
  }
}

void TuningData::time_on_real_samples() {
  constexpr std::size_t kMostToTime = 8;
  inputs_.runs.clear();
  for (const std::size_t place :
       data::spread(std::min(kMostToTime, search_.size()), search_.size())) {
    TensorMap& run = inputs_.runs.emplace_back();
    for (const TensorInfo& input : layout_.feed.inputs) {
      run.emplace(input.name, search_[place].inputs.at(input.name));
      inputs_.shapes.erase(input.name);
    }
  }
}

/// A calibration that has seen a sample cannot be judged on it.
void TuningData::keep_apart_from_calibration(const Model& model, Options options) {
  const CalibrationOptions& calibration = options.recipe.calibration;
  if (calibration.data.empty()) return;
  if (same_file(tune_.data.source, calibration.data)) {
    for (const data::Batch& batch : search_)
      std::ranges::copy(batch.samples, std::back_inserter(calibration_places_));
    return;
  }
  options.inputs = inputs_;
  options.labels = {};
  std::set<std::string> seen;
  const prepare::Samples samples(model, prepare::without_data_options(options), reporter_.quiet());
  for_each_sample_hash(samples.batches(prepare::calibration_samples(calibration)), layout_.feed,
                       [&](std::size_t /*place*/, const std::string& hash) { seen.insert(hash); });
  data::Places unseen;
  for_each_sample_hash(held_out(), layout_.feed, [&](std::size_t place, const std::string& hash) {
    if (!seen.contains(hash)) unseen.push_back(place);
  });
  if (unseen.size() == held_out_.size()) return;
  if (2 * unseen.size() < kFewestSamples)
    reject(
        "--calib holds the samples of --data, so none is left to confirm the result on; give both "
        "the same path, and tune parts them");
  reporter_.note("calibration-samples-left-out",
                 "{0} of --data are in --calib too, and are not held out",
                 plural(held_out_.size() - unseen.size(), "sample"),
                 fmt::arg("samples", held_out_.size() - unseen.size()));
  held_out_ = std::move(unseen);
}

std::string TuningData::metric_name() const {
  if (tune_.metric) return "custom";
  return tune_.max_drop ? "top1_points" : "relative_error";
}

void TuningData::read_labels(const Signature& signature, const LabelOptions& options) {
  if (metric_name() != "top1_points") {
    if (options != LabelOptions{})
      reject("options for labels apply to a budget in top-1 points; leave them out");
    return;
  }
  scores_ = tasks::find_scores(signature.outputs, options.scores);
  const std::optional<std::int64_t> classes = tasks::count_classes(scores_);
  if (!classes)
    reject("the model leaves the number of classes in {} free; export it with that fixed",
           quote(scores_.name));
  label_offset_ = options.offset;
  labels_ = set_->labels(layout_.feed, options, *classes, reporter_);
}

void TuningData::choose_samples() {
  const data::Places all = set_->spread(
      data::samples_to_read(*set_, tune_.data.samples,
                            tune_.max_drop ? kUsualSamples : kUsualSamplesForError, reporter_));
  if (all.size() < kFewestSamples)
    reject("--data: tuning needs at least {} samples", kFewestSamples);
  std::size_t bytes = 1;
  for (const auto& [name, tensor] : layout_.inputs) bytes += tensor.bytes().size();
  batches_at_once_ = std::max<std::size_t>(1, kMostBytesAtOnce / bytes);
  const std::size_t count =
      std::min({all.size() / 2, kMostToSearchOn,
                batches_at_once_ * static_cast<std::size_t>(layout_.feed.batch)});
  data::Places chosen;
  for (std::size_t at = 0; at < all.size(); ++at)
    (at * count / all.size() < (at + 1) * count / all.size() ? chosen : held_out_)
        .push_back(all[at]);
  search_ = data::read_all(
      data::batches_of(*set_, {layout_}, chosen, data::ShortBatch::fill_up, reporter_));
}

data::BatchSource TuningData::held_out() const {
  return data::batches_of(*set_, {layout_}, held_out_, data::ShortBatch::fill_up, reporter_);
}

void TuningData::run(const data::BatchSource& source,
                     const std::vector<tasks::Evaluation>& evaluations) const {
  // The search has its own progress line.
  tasks::run_batches(source, evaluations, "evaluating", {}, batches_at_once_);
}

std::optional<tasks::TopK> TuningData::top_k() const {
  if (!labels_) return std::nullopt;
  return tasks::TopK(scores_, [labels = *labels_](std::int64_t /*classes*/) { return labels; },
                     label_offset_, set_.get(), {tune_.data});
}

std::string TuningData::hash() const {
  std::vector<ByteView> parts{std::as_bytes(std::span(held_out_))};
  if (labels_) parts.push_back(std::as_bytes(std::span(labels_->indices)));
  for (const data::Batch& batch : search_) {
    for (const auto& [name, tensor] : batch.inputs) parts.push_back(tensor.bytes());
  }
  return content_hash(parts);
}

}  // namespace trtdyno::tuning
