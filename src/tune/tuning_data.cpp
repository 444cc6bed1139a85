#include "tune/tuning_data.hpp"

#include <set>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "prepare/feeding.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/samples.hpp"
#include "result/metrics.hpp"
#include "tasks/task_options.hpp"
#include "tasks/top_k.hpp"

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
      by_task_(tune.max_drop || (tune.min_speedup && (tune.metric || !options.task.name.empty() ||
                                                      !options.labels.list.empty()))) {
  const Signature& signature = runtime::onnx_of(model).signature;
  const Options own = open(model, options);
  prepare::Feeding feeding = prepare::plan_feeding(*set_, model, signature, own, {}, reporter_);
  layout_ = {feeding.feed,
             prepare::plan_inputs(signature, feeding.options, reporter_).make(signature.inputs)};
  inputs_ = std::move(feeding.options.inputs);
  for (const TensorInfo& input : layout_.feed.inputs) inputs_.tensors.erase(input.name);
  subject_ = {layout_.feed, own, prepare::hints_of(model), {tune.data}, reporter_};
  if (const auto first = task()) fingerprint_ = first->fingerprint();
  choose_samples();
  keep_apart_from_calibration(model, own);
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

/// Calibration reads a detector's images without their labels, and pairs of sentences row by row,
/// so there the samples' names tell which are held out.
data::Places TuningData::places_to_calibrate_on(const Signature& signature) const {
  data::Places places;
  if (labelled_.task != "detect" && labelled_.task != "similarity") {
    for (const data::Batch& batch : search_)
      std::ranges::copy(batch.samples, std::back_inserter(places));
    return places;
  }
  std::set<std::string> held;
  for (const std::size_t place : held_out_) held.insert(set_->name_of(place));
  const auto own = data::open_dataset(tune_.data.source, data::Split::training, "--calib",
                                      signature.inputs, reporter_);
  for (std::size_t place = 0; place < own->size(); ++place) {
    if (!held.contains(own->name_of(place))) places.push_back(place);
  }
  return places;
}

/// A calibration that has seen a sample cannot be judged on it.
void TuningData::keep_apart_from_calibration(const Model& model, Options options) {
  const CalibrationOptions& calibration = options.recipe.calibration;
  if (calibration.data.empty()) return;
  if (same_file(tune_.data.source, calibration.data)) {
    calibration_places_ = places_to_calibrate_on(runtime::onnx_of(model).signature);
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
  return by_task_ ? std::string(result::metric_named(labelled_.metric).budget) : "relative_error";
}

Options TuningData::open(const Model& model, const Options& options) {
  const data::PreprocessingHints hints = prepare::hints_of(model);
  const Signature& signature = hints.signature;
  if (!by_task_) {
    tasks::check_task_options("custom", options);
    set_ = data::open_dataset(tune_.data.source, data::Split::validation, "--data",
                              signature.inputs, reporter_);
    return options;
  }
  labelled_ = tasks::open_labelled(tune_.data.source, options, hints, tune_.metric,
                                   signature.inputs, reporter_);
  set_ = labelled_.samples;
  if (labelled_.task == "classify") {
    const Port& scores = tasks::find_scores(signature.outputs, options.labels.scores);
    if (!tasks::count_classes(scores))
      reject("the model leaves the number of classes in {} free; export it with that fixed",
             quote(scores.name));
  }
  return labelled_.with_defaults(options, hints);
}

void TuningData::choose_samples() {
  const data::Places all = set_->spread(data::samples_to_read(
      *set_, tune_.data.samples, by_task_ ? kUsualSamples : kUsualSamplesForError, reporter_));
  const std::size_t width = set_->samples_in_row();
  const std::size_t rows = all.size() / width;
  if (rows < kFewestSamples) reject("--data: tuning needs at least {} samples", kFewestSamples);
  std::size_t bytes = 1;
  for (const auto& [name, tensor] : layout_.inputs) bytes += tensor.bytes().size();
  batches_at_once_ = std::max<std::size_t>(1, kMostBytesAtOnce / bytes);
  const std::size_t count = std::min(
      {rows / 2, kMostToSearchOn, batches_at_once_ * static_cast<std::size_t>(layout_.feed.batch)});
  data::Places chosen;
  for (std::size_t at = 0; at < all.size(); ++at)
    (at / width * count / rows < (at / width + 1) * count / rows ? chosen : held_out_)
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
  // An upscaler's outputs, or a score for each pixel and class, are many times the inputs.
  constexpr std::size_t kDenseOutputs = 32;
  const bool is_dense = labelled_.task == "segment" || labelled_.task == "restore";
  tasks::run_batches(source, evaluations, "evaluating", {},
                     std::max<std::size_t>(1, batches_at_once_ / (is_dense ? kDenseOutputs : 1)));
}

std::unique_ptr<tasks::ScoredTask> TuningData::task() const {
  return labelled_.score ? labelled_.score(subject_) : nullptr;
}

std::string TuningData::hash() const {
  std::vector<ByteView> parts{std::as_bytes(std::span(held_out_))};
  parts.push_back(as_bytes(fingerprint_));
  for (const data::Batch& batch : search_) {
    for (const auto& [name, tensor] : batch.inputs) parts.push_back(tensor.bytes());
  }
  return content_hash(parts);
}

}  // namespace trtdyno::tuning
