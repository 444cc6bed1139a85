#include "tune/exam.hpp"

#include <cmath>

#include "accuracy/difference.hpp"
#include "accuracy/top_k.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "data/sets/batch.hpp"
#include "prepare/sample_run.hpp"
#include "prepare/workpiece.hpp"

namespace trtdyno::tuning {
namespace {

constexpr std::size_t kUsualSamples = 4096;
constexpr std::size_t kUsualSamplesForError = 128;
constexpr std::size_t kFewestSamples = 4;
constexpr std::size_t kMostToSearchOn = 512;
constexpr std::size_t kMostBytesAtOnce = std::size_t{384} << 20U;

/// The worst output's. Nothing if one is not finite, or has another shape.
std::optional<double> rms_error(const Sheet& outputs, const Sheet& reference) {
  double worst = 0;
  for (const std::string& name : keys_of(reference.batches.front())) {
    double errors = 0;
    double values = std::numeric_limits<double>::min();
    for (std::size_t batch = 0; batch < reference.batches.size(); ++batch) {
      const Tensor& expected = reference.batches[batch].at(name);
      const Tensor& actual = outputs.batches.at(batch).at(name);
      if (actual.shape() != expected.shape()) return std::nullopt;
      for (std::size_t at = 0; at < expected.size(); ++at) {
        if (!std::isfinite(expected.get(at))) continue;
        errors += std::pow(actual.get(at) - expected.get(at), 2);
        values += std::pow(expected.get(at), 2);
      }
    }
    if (!std::isfinite(errors / values)) return std::nullopt;
    worst = std::max(worst, std::sqrt(errors / values));
  }
  return worst;
}

/// As `check` has it.
std::optional<double> largest_error(const Sheet& outputs, const Sheet& reference) {
  double worst = 0;
  for (const std::string& name : keys_of(reference.batches.front())) {
    for (const Difference& found :
         accuracy::compare_tensor(name, outputs.batches, reference.batches, {INFINITY, -2})) {
      if (accuracy::is_mismatch(found)) return std::nullopt;
      worst = std::max(worst, found.relative_error.value_or(0));
    }
  }
  return worst;
}

}  // namespace

Exam::Exam(const Model& model, const Options& options, const TuneOptions& tune, Reporter reporter)
    : tune_(tune),
      reporter_(std::move(reporter)),
      set_(data::open_dataset(tune.data.source, data::Split::validation, "--data", reporter_)) {
  const Signature& signature = prepare::onnx_of(model).signature;
  prepare::Feeding feeding = prepare::plan_feeding(
      *set_, model, signature, options, {.classifier = metric_name() == "top1_points"}, reporter_);
  feed_ = feeding.feed;
  blank_ = prepare::plan_inputs(signature, feeding.options, reporter_).make(signature.inputs);
  inputs_ = std::move(feeding.options.inputs);
  for (const TensorInfo& input : feed_.inputs) inputs_.tensors.erase(input.name);
  read_labels(signature, options.labels);
  choose_samples();
}

std::string Exam::metric_name() const {
  if (tune_.metric) return "custom";
  return tune_.max_drop ? "top1_points" : "relative_error";
}

void Exam::read_labels(const Signature& signature, const LabelOptions& options) {
  if (metric_name() != "top1_points") {
    if (options != LabelOptions{})
      reject("options for labels apply to a budget in top-1 points; leave them out");
    return;
  }
  const Port& scores = accuracy::find_scores(signature.outputs, options.scores);
  scores_ = scores.name;
  classes_ = accuracy::count_classes(scores).value_or(0);
  if (classes_ == 0)
    reject("the model leaves the number of classes in {} free; export it with that fixed",
           quote(scores_));
  label_offset_ = options.offset;
  labels_ = set_->labels(options, classes_, reporter_);
}

void Exam::choose_samples() {
  const data::Places all = set_->spread(
      data::samples_to_read(*set_, tune_.data.samples,
                            tune_.max_drop ? kUsualSamples : kUsualSamplesForError, reporter_));
  if (all.size() < kFewestSamples)
    reject("--data: tuning needs at least {} samples", kFewestSamples);
  std::size_t bytes = 1;
  for (const auto& [name, tensor] : blank_) bytes += tensor.bytes().size();
  most_at_once_ =
      std::max<std::size_t>(1, kMostBytesAtOnce / bytes) * static_cast<std::size_t>(feed_.batch);
  const std::size_t count = std::min({all.size() / 2, kMostToSearchOn, most_at_once_});
  data::Places chosen;
  for (std::size_t at = 0; at < all.size(); ++at)
    (at * count / all.size() < (at + 1) * count / all.size() ? chosen : held_out_)
        .push_back(all[at]);
  read(chosen, [&](const Sheet& sheet) { search_ = sheet; });
}

void Exam::read(const data::Places& places, const std::function<void(const Sheet&)>& visit) const {
  data::Batch batch(feed_, blank_);
  std::vector<SkippedSample> skipped;
  Sheet sheet;
  const auto stream = set_->stream({feed_}, places);
  for (bool more = true; more;) {
    reporter_.throw_if_cancelled();
    const data::Sample* const sample = stream->next();
    more = sample != nullptr;
    if (more && sample->problem.empty()) batch.add(sample->index, sample->tensors.front());
    if (more && !sample->problem.empty())
      skipped.push_back({set_->name_of(sample->index), sample->problem});
    if (batch.full() || (!more && !batch.indices().empty())) {
      sheet.samples.insert(sheet.samples.end(), batch.indices().begin(), batch.indices().end());
      sheet.batches.push_back(batch.inputs());
      batch.clear();
    }
    if (sheet.samples.size() >= most_at_once_ || (!more && !sheet.samples.empty()))
      visit(std::exchange(sheet, {}));
  }
  data::report_skipped(skipped, places.size() - skipped.size(), reporter_);
}

void Exam::for_each_held_out(const std::function<void(const Sheet&)>& visit) const {
  read(held_out_, visit);
}

std::string Exam::hash() const {
  std::vector<ByteView> parts{std::as_bytes(std::span(held_out_))};
  if (labels_) parts.push_back(std::as_bytes(std::span(labels_->indices)));
  for (const TensorMap& batch : search_.batches) {
    for (const auto& [name, tensor] : batch) parts.push_back(tensor.bytes());
  }
  return content_hash(parts);
}

template <class Visit>
void Exam::for_each_row(const Sheet& outputs, const Visit& visit) const {
  const auto batch = static_cast<std::size_t>(feed_.batch);
  std::vector<double> row(static_cast<std::size_t>(classes_));
  for (std::size_t at = 0; at < outputs.samples.size(); ++at) {
    const Tensor& scores = outputs.batches.at(at / batch).at(scores_);
    if (scores.size() != batch * row.size())
      reject("the output {} is no row of scores for each sample; check --scores and --batch",
             quote(scores_));
    for (std::size_t place = 0; place < row.size(); ++place)
      row[place] = scores.get(at % batch * row.size() + place);
    visit(outputs.samples[at], row);
  }
}

void Exam::add_top1(Loss& loss, const Sheet& outputs, const Sheet& reference) const {
  accuracy::Scorer scorer(labels_.value_or(data::Labels{}), classes_, label_offset_, {});
  std::vector<accuracy::Outcome> expected;
  for_each_row(reference, [&](std::size_t sample, const auto& row) {
    expected.push_back(scorer.add(sample, "", row));
  });
  accuracy::PairedScorer pairs;
  auto next = expected.begin();
  for_each_row(outputs, [&](std::size_t sample, const auto& row) {
    pairs.add(*next++, scorer.add(sample, "", row));
  });
  const AccuracyComparison found = pairs.finish();
  loss.value = 100 *
               (static_cast<double>(found.top1_lost) - static_cast<double>(found.top1_gained)) /
               static_cast<double>(expected.size());
  loss.interval = {-100 * found.top1_difference_interval.hi,
                   -100 * found.top1_difference_interval.lo};
  loss.top1_agreement = found.top1_agreement;
}

Loss Exam::judge(const Sheet& outputs, const Sheet& reference) const {
  Loss loss{.rms_error = rms_error(outputs, reference)};
  if (labels_) {
    add_top1(loss, outputs, reference);
  } else if (tune_.metric) {
    loss.value = tune_.metric(reference.samples, reference.batches) -
                 tune_.metric(outputs.samples, outputs.batches);
    if (!std::isfinite(*loss.value)) loss.value.reset();
  } else {
    loss.value = largest_error(outputs, reference);
  }
  loss.within_budget = loss.value && *loss.value <= budget();
  return loss;
}

std::optional<Accuracy> Exam::accuracy_of(const Sheet& outputs, const Reporter& reporter) const {
  if (!labels_) return std::nullopt;
  accuracy::Scorer scorer(*labels_, classes_, label_offset_, {tune_.data});
  for_each_row(outputs, [&](std::size_t sample, const auto& row) { scorer.add(sample, "", row); });
  return std::move(scorer).finish(reporter);
}

}  // namespace trtdyno::tuning
