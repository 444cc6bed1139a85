#include "tasks/top_k.hpp"

#include <cmath>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "data/shape_solver.hpp"
#include "stats/rates.hpp"

namespace trtdyno::tasks {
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
  if (!is_near_chance(accuracy)) return;
  reporter.warn("near-chance",
                "top-1 is {top1_percent:.1f}%, near the {chance_percent:.1f}% of chance. Likely "
                "causes: the model takes other preprocessing (--preprocess, --channels, "
                "--pixel-max); its classes are in another order (--labels), or begin with the "
                "background (--label-offset 1); its weights are not trained",
                fmt::arg("top1_percent", 100 * rate), fmt::arg("chance_percent", 100 * chance));
}

}  // namespace

bool is_near_chance(const Accuracy& accuracy) {
  const double chance = 1 / static_cast<double>(accuracy.classes);
  return static_cast<double>(accuracy.top1_correct) / static_cast<double>(accuracy.count) <=
         chance + kNearChance * (1 - chance);
}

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
      "top-1 needs a classifier, and no output is a row of scores; for another kind of model, give "
      "--task. `trtdyno check` compares any "
      "outputs. They are:{}",
      data::list_inputs(outputs));
}

std::optional<std::int64_t> count_classes(const Port& scores) {
  const Shape extents = long_extents(scores);
  return extents.size() == 1 && extents.front() > 1 ? std::optional(extents.front()) : std::nullopt;
}

TopK::TopK(const Port& scores, Labeller labeller, int label_offset, const data::Dataset* set,
           EvaluateOptions options)
    : output_(scores.name),
      labeller_(std::move(labeller)),
      label_offset_(label_offset),
      set_(set),
      options_(std::move(options)) {
  if (const auto declared = count_classes(scores)) set_classes(*declared);
}

void TopK::set_classes(std::int64_t classes) {
  classes_ = classes;
  labels_ = labeller_(classes);
}

void TopK::add(const data::Batch& batch, const TensorMap& outputs) {
  const Tensor& scores = outputs.at(output_);
  if (const auto found = count_classes({.shape = scores.shape()}); classes_ == 0 && found)
    set_classes(*found);
  std::vector<double> row(static_cast<std::size_t>(classes_));
  if (row.empty() || scores.size() != row.size() * batch.rows)
    reject(
        "the output {} is {}, which is no row of scores for each of {} samples; check --scores and "
        "--batch",
        quote(output_), format_shape(scores.shape()), batch.rows);
  for (const std::int64_t label : batch.labels)
    labels_.add(label, label_offset_, classes_, fmt::format("sample {}", labels_.indices.size()));
  for (std::size_t element = 0; const std::size_t sample : batch.samples) {
    for (double& score : row) score = scores.get(element++);
    add_row(sample, row);
  }
}

void TopK::add_row(std::size_t sample, std::span<const double> scores) {
  Prediction prediction{.label = labels_.indices.at(sample)};
  // With NaN or overflow there is no order, and the first class would win every tie.
  if (std::ranges::none_of(scores,
                           [](double score) { return std::isnan(score) || score == INFINITY; })) {
    prediction.rank = rank_of(scores, static_cast<std::size_t>(prediction.label));
    prediction.top5 = best_of(scores, kTopCount);
    for (const std::int64_t place : prediction.top5)
      prediction.top5_scores.push_back(scores[static_cast<std::size_t>(place)]);
  }
  // Less the offset, so that models can be compared.
  const std::int64_t predicted = prediction.rank ? prediction.top5.front() - label_offset_ : 0;
  records_.push_back({labels_.indices[sample],
                      static_cast<std::int32_t>(prediction.rank.value_or(0)),
                      static_cast<std::int32_t>(predicted)});
  right_ += records_.back().within(1) ? 1U : 0U;
  if (!options_.predictions) return;
  prediction.name = set_->name_of(sample);
  predictions_.push_back(std::move(prediction));
}

std::string TopK::status() const { return fmt::format("{} of {} right", right_, count()); }

Accuracy TopK::accuracy(const Reporter& reporter) const {
  Accuracy found{.data = options_.data.source,
                 .labels = labels_.source,
                 .label_offset = label_offset_,
                 .classes = classes_,
                 .predictions = predictions_};
  std::map<std::int64_t, ClassAccuracy> classes;
  for (const Record& record : records_) {
    const auto add_to = [&](auto& totals) {
      ++totals.count;
      totals.top1_correct += record.within(1) ? 1U : 0U;
      totals.top5_correct += record.within(kTopCount) ? 1U : 0U;
    };
    add_to(found);
    if (options_.per_class) add_to(classes[record.label]);
  }
  found.top1_interval = stats::rate_interval(found.top1_correct, found.count);
  found.top5_interval = stats::rate_interval(found.top5_correct, found.count);
  for (auto& [index, totals] : classes) {
    totals.index = index;
    if (labels_.names.contains(index)) totals.name = labels_.names.at(index);
    totals.top1_interval = stats::rate_interval(totals.top1_correct, totals.count);
    found.per_class.push_back(totals);
  }
  if (const auto unordered =
          static_cast<std::size_t>(std::ranges::count(records_, 0, &Record::rank))) {
    reporter.warn("scores-not-finite",
                  "the scores of {0} hold NaN or infinity, and count as wrong; `trtdyno check "
                  "--find-layer` finds the cause",
                  plural(unordered, "sample"), fmt::arg("samples", unordered));
  } else {
    warn_if_near_chance(found, reporter);
  }
  return found;
}

/// Over the classes that are labelled or predicted.
double TopK::macro_f1() const {
  // Twice the right answers, and the labels and the answers together.
  std::map<std::int32_t, std::pair<double, double>> classes;
  for (const Record& record : records_) {
    classes[record.label].first += record.within(1) ? 2 : 0;
    ++classes[record.label].second;
    if (record.rank > 0) ++classes[record.predicted + label_offset_].second;
  }
  double sum = 0;
  for (const auto& [index, counts] : classes) sum += counts.first / counts.second;
  return sum / static_cast<double>(classes.size());
}

void TopK::add_to(Result& result, const Reporter& reporter) const {
  const Accuracy& found = result.accuracy.emplace(accuracy(reporter));
  const double rate = static_cast<double>(right_) / static_cast<double>(count());
  result.task = {.name = "classify",
                 .metric = "accuracy",
                 .value = rate,
                 .interval = found.top1_interval,
                 .count = count(),
                 .values = {{"accuracy", rate}, {"macro_f1", macro_f1()}},
                 .data = found.data,
                 .labels = found.labels};
}

TaskComparison TopK::compare(const ScoredTask& baseline) const {
  const AccuracyComparison found = against(dynamic_cast<const TopK&>(baseline));
  return {.metric = "accuracy",
          .difference = found.top1_difference,
          .difference_interval = found.top1_difference_interval};
}

bool TopK::is_near_chance() const { return tasks::is_near_chance(accuracy(Reporter())); }

std::string TopK::fingerprint() const {
  return std::string(as_text(std::as_bytes(std::span(labels_.indices))));
}

AccuracyComparison TopK::against(const TopK& baseline) const {
  const auto count_where = [&](const auto& holds) {
    std::size_t found = 0;
    for (std::size_t at = 0; at < count(); ++at)
      found += holds(baseline.records_.at(at), records_[at]) ? 1U : 0U;
    return found;
  };
  const auto gained_and_lost = [&](int places) {
    return std::pair(count_where([&](const Record& old, const Record& own) {
                       return own.within(places) && !old.within(places);
                     }),
                     count_where([&](const Record& old, const Record& own) {
                       return old.within(places) && !own.within(places);
                     }));
  };
  const auto share = [&](std::size_t part) {
    return static_cast<double>(part) / static_cast<double>(count());
  };
  const auto [gained, lost] = gained_and_lost(1);
  const auto [gained_of_five, lost_of_five] = gained_and_lost(kTopCount);
  return {.top1_difference = share(gained) - share(lost),
          .top1_difference_interval = stats::paired_difference_interval(gained, lost, count()),
          .top5_difference = share(gained_of_five) - share(lost_of_five),
          .top5_difference_interval =
              stats::paired_difference_interval(gained_of_five, lost_of_five, count()),
          .top1_gained = gained,
          .top1_lost = lost,
          .top1_agreement = share(count_where([](const Record& old, const Record& own) {
            return old.rank > 0 && own.rank > 0 && old.predicted == own.predicted;
          }))};
}

}  // namespace trtdyno::tasks
