#include "accuracy/top_k.hpp"

#include <cmath>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "data/shape_solver.hpp"
#include "stats/rates.hpp"

namespace trtdyno::accuracy {
namespace {

constexpr std::size_t kTopCount = 5;
// How far from chance to all right still counts as near chance.
constexpr double kNearChance = 0.05;

/// The extents after the batch that are not 1.
Shape long_extents(const Port& output) {
  Shape extents(output.shape.begin() + (output.shape.size() > 1 ? 1 : 0), output.shape.end());
  std::erase(extents, 1);
  return extents;
}

bool could_hold_scores(const Port& output) {
  if (!is_floating(output.dtype) && traits(output.dtype).bits > 8) return false;
  const Shape extents = long_extents(output);
  return !output.rank_known ||
         (extents.size() == 1 && (output.shape.size() > 1 || extents.front() > 1));
}

std::int64_t rank_of(std::span<const double> scores, std::size_t label) {
  const double own = scores[label];
  return 1 + std::ranges::count_if(scores, [&](double score) { return score > own; }) +
         std::ranges::count(scores.first(label), own);
}

void warn_if_near_chance(const Accuracy& accuracy, const Reporter& reporter) {
  const double chance = 1 / static_cast<double>(accuracy.classes);
  const double rate =
      static_cast<double>(accuracy.top1_correct) / static_cast<double>(accuracy.count);
  if (rate > chance + kNearChance * (1 - chance)) return;
  reporter.warn(
      fmt::format("top-1 is {:.1f}%, near the {:.1f}% of chance. Likely causes: the model takes "
                  "other preprocessing (--preprocess, --channels, "
                  "--pixel-max); its classes are in another order (--labels), or begin with the "
                  "background (--label-offset 1); its weights are not trained",
                  100 * rate, 100 * chance));
}

}  // namespace

std::vector<std::int64_t> best_of(std::span<const double> scores, std::size_t count) {
  std::vector<std::int64_t> best;
  const auto score_of = [&](std::int64_t place) { return scores[static_cast<std::size_t>(place)]; };
  for (std::int64_t place = 0; place < std::ssize(scores); ++place) {
    if (best.size() == count && score_of(place) <= score_of(best.back())) continue;
    best.insert(std::ranges::find_if(
                    best, [&](std::int64_t other) { return score_of(other) < score_of(place); }),
                place);
    best.resize(std::min(best.size(), count));
  }
  return best;
}

const Port& find_scores(const std::vector<Port>& outputs, const std::string& named) {
  std::vector<const Port*> fitting;
  for (const Port& output : outputs) {
    if (named.empty() ? could_hold_scores(output) : output.name == named)
      fitting.push_back(&output);
  }
  if (fitting.size() == 1) return *fitting.front();
  if (!named.empty()) reject_unknown("--scores", "output", named, names_of(outputs));
  if (!fitting.empty())
    reject("several outputs could hold the classes' scores; name one with --scores:{}",
           data::list_inputs(outputs));
  reject(
      "top-1 needs a classifier, and no output is a row of scores; `trtdyno check` compares any "
      "outputs. They are:{}",
      data::list_inputs(outputs));
}

std::optional<std::int64_t> count_classes(const Port& scores) {
  const Shape extents = long_extents(scores);
  return extents.size() == 1 && extents.front() > 1 ? std::optional(extents.front()) : std::nullopt;
}

bool is_classifier(const Signature& signature) {
  return std::ranges::all_of(signature.outputs, [](const Port& output) {
    return output.rank_known && could_hold_scores(output);
  });
}

Scorer::Scorer(data::Labels labels, std::int64_t classes, int label_offset,
               const EvaluateOptions& options)
    : labels_(std::move(labels)),
      keeps_classes_(options.per_class),
      keeps_predictions_(options.predictions),
      accuracy_{.data = options.data.source,
                .labels = labels_.source,
                .label_offset = label_offset,
                .classes = classes} {}

Outcome Scorer::add(std::size_t sample, const std::string& name, std::span<const double> scores) {
  Prediction prediction{.name = name, .label = labels_.indices.at(sample)};
  // With NaN or overflow there is no order, and the first class would win every tie.
  if (std::ranges::any_of(scores,
                          [](double score) { return std::isnan(score) || score == INFINITY; })) {
    ++not_finite_;
  } else {
    prediction.rank = rank_of(scores, static_cast<std::size_t>(prediction.label));
    prediction.top5 = best_of(scores, kTopCount);
    for (const std::int64_t place : prediction.top5)
      prediction.top5_scores.push_back(scores[static_cast<std::size_t>(place)]);
  }
  const Outcome outcome{prediction.rank == 1, holds(prediction.top5, prediction.label),
                        prediction.rank
                            ? std::optional(prediction.top5.front() - accuracy_.label_offset)
                            : std::nullopt};
  const auto count = [&](auto& totals) {
    ++totals.count;
    totals.top1_correct += outcome.top1 ? 1 : 0;
    totals.top5_correct += outcome.top5 ? 1 : 0;
  };
  count(accuracy_);
  if (keeps_classes_) count(classes_[prediction.label]);
  if (keeps_predictions_) accuracy_.predictions.push_back(std::move(prediction));
  return outcome;
}

Outcome Scorer::add_labelled(std::int64_t label, std::span<const double> scores) {
  const std::string name = fmt::format("sample {}", count());
  labels_.add(label, accuracy_.label_offset, accuracy_.classes, name);
  return add(labels_.indices.size() - 1, name, scores);
}

Accuracy Scorer::finish(const Reporter& reporter) && {
  accuracy_.top1_interval = stats::rate_interval(accuracy_.top1_correct, accuracy_.count);
  accuracy_.top5_interval = stats::rate_interval(accuracy_.top5_correct, accuracy_.count);
  for (auto& [index, totals] : classes_) {
    totals.index = index;
    totals.name = labels_.names[index];
    totals.top1_interval = stats::rate_interval(totals.top1_correct, totals.count);
    accuracy_.per_class.push_back(totals);
  }
  if (not_finite_ > 0) {
    reporter.warn(
        fmt::format("the scores of {} hold NaN or infinity, and count as wrong; `trtdyno check "
                    "--find-layer` finds the cause",
                    plural(not_finite_, "sample")));
  } else {
    warn_if_near_chance(accuracy_, reporter);
  }
  return std::move(accuracy_);
}

void PairedScorer::add(const Outcome& baseline, const Outcome& candidate) {
  ++count_;
  if (baseline.predicted == candidate.predicted && baseline.predicted) ++same_;
  if (baseline.top1 != candidate.top1) ++(candidate.top1 ? top1_gained_ : top1_lost_);
  if (baseline.top5 != candidate.top5) ++(candidate.top5 ? top5_gained_ : top5_lost_);
}

AccuracyComparison PairedScorer::finish() const {
  const auto share = [&](std::size_t part) {
    return static_cast<double>(part) / static_cast<double>(count_);
  };
  return {.top1_difference = share(top1_gained_) - share(top1_lost_),
          .top1_difference_interval =
              stats::paired_difference_interval(top1_gained_, top1_lost_, count_),
          .top5_difference = share(top5_gained_) - share(top5_lost_),
          .top5_difference_interval =
              stats::paired_difference_interval(top5_gained_, top5_lost_, count_),
          .top1_gained = top1_gained_,
          .top1_lost = top1_lost_,
          .top1_agreement = share(same_)};
}

}  // namespace trtdyno::accuracy
