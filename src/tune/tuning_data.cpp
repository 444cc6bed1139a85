#include "tune/tuning_data.hpp"

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "prepare/feeding.hpp"
#include "prepare/input_planning.hpp"

namespace trtdyno::tuning {
namespace {

constexpr std::size_t kUsualSamples = 4096;
constexpr std::size_t kUsualSamplesForError = 128;
constexpr std::size_t kFewestSamples = 4;
constexpr std::size_t kMostToSearchOn = 512;
constexpr std::size_t kMostBytesAtOnce = std::size_t{384} << 20U;

}  // namespace

TuningData::TuningData(const Model& model, const Options& options, const TuneOptions& tune,
                       Reporter reporter)
    : tune_(tune),
      reporter_(std::move(reporter)),
      set_(data::open_dataset(tune.data.source, data::Split::validation, "--data", reporter_)) {
  const Signature& signature = runtime::onnx_of(model).signature;
  prepare::Feeding feeding = prepare::plan_feeding(
      *set_, model, signature, options, {.classifier = metric_name() == "top1_points"}, reporter_);
  layout_ = {feeding.feed,
             prepare::plan_inputs(signature, feeding.options, reporter_).make(signature.inputs)};
  inputs_ = std::move(feeding.options.inputs);
  for (const TensorInfo& input : layout_.feed.inputs) inputs_.tensors.erase(input.name);
  read_labels(signature, options.labels);
  choose_samples();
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
