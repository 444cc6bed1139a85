#include "report/accuracy_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "report/task_text.hpp"

namespace trtdyno::report {
namespace {

constexpr std::size_t kSampleNameWidth = 48;

std::string percentage(const std::optional<double>& share) {
  return share ? fmt::format("{:.1f}%", 100 * *share) : "";
}

std::string describe(const Preprocessing& how) {
  Names steps;
  if (how.exif) steps.emplace_back("turned by EXIF");
  if (how.fit == "own-size" && how.resize.size() > 1 && how.resize[0] > 0)
    steps.push_back(fmt::format("short side to {}", how.resize[0]));
  if (how.fit == "center-crop" && !how.resize.empty())
    steps.push_back((how.resize.size() == 1 ? "short side to " : "resized to ") +
                    format_shape(how.resize));
  steps.push_back(fmt::format("{}{}, {}, {} 0..{:g}", how.fit,
                              how.size.empty() ? "" : " " + format_shape(how.size), how.filter,
                              uppercase(how.channels), how.pixel_max));
  if (std::ranges::any_of(how.mean, std::identity()))
    steps.push_back(fmt::format("mean {:g}", fmt::join(how.mean, " ")));
  if (std::ranges::count(how.deviation, 1) != std::ssize(how.deviation))
    steps.push_back(fmt::format("deviation {:g}", fmt::join(how.deviation, " ")));
  return how.name + ": " + join(steps);
}

/// "0-3, 7".
std::string describe_channels(const std::vector<std::int64_t>& channels) {
  Names runs;
  for (std::size_t first = 0, last = 0; first < channels.size(); first = ++last) {
    while (last + 1 < channels.size() && channels[last + 1] == channels[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(channels[first])
                                 : fmt::format("{}-{}", channels[first], channels[last]));
  }
  return join(runs);
}

void add_rates(Table& summary, const Accuracy& accuracy) {
  const auto add = [&](const char* label, std::size_t correct, const Interval& interval) {
    const Names cells = rate_cells(correct, accuracy.count, interval);
    summary.add({label, fmt::format("{}, 95% interval {} ({} of {})", cells[0], cells[1], correct,
                                    accuracy.count)});
  };
  add("top-1", accuracy.top1_correct, accuracy.top1_interval);
  add("top-5", accuracy.top5_correct, accuracy.top5_interval);
}

void add_sources(Table& summary, const Accuracy& accuracy) {
  summary.add({"data", accuracy.data + (accuracy.skipped.empty()
                                            ? ""
                                            : fmt::format(", without {} that could not be read",
                                                          accuracy.skipped.size()))});
  summary.add(
      {"labels", accuracy.labels + (accuracy.label_offset == 0
                                        ? ""
                                        : fmt::format(", offset by {}", accuracy.label_offset))});
}

std::string describe_limits(const OutputCheck& check) {
  Names parts;
  if (const auto& most = check.limits)
    parts.push_back(
        fmt::format("typical {:g}%, worst {:g}%, channel {:g}%, shift {:g}%, clipping {:g}%",
                    100 * most->typical, 100 * most->worst, 100 * most->channel, 100 * most->shift,
                    100 * most->clipping));
  if (std::isfinite(check.max_relative_error))
    parts.push_back(fmt::format("error at most {:g}% of the largest value, cosine at least {:g}",
                                100 * check.max_relative_error, check.min_cosine));
  return fmt::format("{} (the model computes in {})", join(parts, "; "), check.precision);
}

void add_verdict(Table& summary, const OutputCheck& check) {
  summary.add({"verdict", describe_verdict(check)});
  if (const auto& wrong = check.first_wrong) {
    summary.add(
        {"first wrong",
         fmt::format("{}, from {}{}: {}", quote(wrong->tensor.name), wrong->op_type,
                     wrong->node.empty() ? "" : " " + quote(wrong->node), wrong->tensor.problem)});
  }
  summary.add({"reference", check.reference});
  summary.add({"limits", describe_limits(check)});
}

}  // namespace

std::string describe_verdict(const OutputCheck& check) {
  const std::string word =
      check.passed ? "match" : uppercase(check.verdict.empty() ? "mismatch" : check.verdict);
  return check.summary.empty() ? word : fmt::format("{}. {}", word, check.summary);
}

Names rate_cells(std::size_t correct, std::size_t count, const Interval& interval) {
  return {fmt::format("{:.2f}%", 100.0 * static_cast<double>(correct) / static_cast<double>(count)),
          interval_text("accuracy", interval, false)};
}

void add_accuracy(Table& summary, const Result& result) {
  if (result.accuracy) add_rates(summary, *result.accuracy);
  add_task(summary, result);
  if (result.accuracy) add_sources(summary, *result.accuracy);
  if (result.check) add_verdict(summary, *result.check);
  if (result.preprocessing) summary.add({"images", describe(*result.preprocessing)});
}

Table classes_table(const std::vector<ClassAccuracy>& classes) {
  Table table("rlrrrr");
  table.add({"class", "name", "samples", "top-1", "95% interval", "top-5"});
  for (const ClassAccuracy& one : classes) {
    const Names top1 = rate_cells(one.top1_correct, one.count, one.top1_interval);
    table.add({std::to_string(one.index), shorten(one.name, kSampleNameWidth),
               std::to_string(one.count), top1[0], top1[1],
               rate_cells(one.top5_correct, one.count, {})[0]});
  }
  table.drop_empty_columns();
  return table;
}

Table differences_table(const std::vector<Difference>& differences) {
  const auto number = [](const std::optional<double>& value) {
    return value ? fmt::format("{:.3g}", *value) : "";
  };
  const auto count = [](std::size_t value) { return value > 0 ? std::to_string(value) : ""; };
  const auto share = [](const Difference& found, double Damage::* figure) {
    return found.damage ? fmt::format("{:.3g}%", 100 * ((*found.damage).*figure)) : "";
  };
  Table table("lrrrrrrrrrr");
  table.add({"output", "typical", "worst", "max error", "of largest", "mean error", "cosine", "NaN",
             "infinite", "top-1 same", "top-5 same", ""});
  for (const Difference& found : differences) {
    const std::string name =
        found.axis ? fmt::format("  axis {}: {}", *found.axis, describe_channels(found.channels))
                   : found.name;
    table.add(
        {shorten(name, kSampleNameWidth), share(found, &Damage::typical),
         share(found, &Damage::worst), number(found.max_error),
         found.relative_error ? number(100 * *found.relative_error) + "%" : "",
         number(found.mean_error),
         found.cosine ? fmt::format("{:.6f}", std::floor(*found.cosine * 1e6 + 1e-6) / 1e6) : "",
         count(found.nan_count), count(found.inf_count), percentage(found.top1_agreement),
         percentage(found.top5_agreement), found.problem});
  }
  table.drop_empty_columns();
  return table;
}

Table accuracy_comparisons_table(const std::vector<AccuracyComparison>& comparisons) {
  Table table("lrrrrrrr");
  table.add({"against " + comparisons.front().baseline, "top-1 points", "95% interval", "gained",
             "lost", "same class", "top-5 points", "95% interval"});
  for (const AccuracyComparison& one : comparisons) {
    const bool shared = one.baseline == comparisons.front().baseline;
    table.add({one.candidate + (shared ? "" : " against " + one.baseline),
               fmt::format("{:+.2f}", 100 * one.top1_difference),
               interval_text("accuracy", one.top1_difference_interval, true),
               std::to_string(one.top1_gained), std::to_string(one.top1_lost),
               percentage(one.top1_agreement), fmt::format("{:+.2f}", 100 * one.top5_difference),
               interval_text("accuracy", one.top5_difference_interval, true)});
  }
  return table;
}

std::string predictions_of(const Report& report) {
  for (const Result& result : report.results) {
    if (result.task && !result.accuracy) return result.task->predictions;
  }
  constexpr std::size_t kColumns = 14;
  Table table("ll" + std::string(kColumns - 2, 'r'));
  table.add({"id", "sample", "label", "rank", "class1", "score1", "class2", "score2", "class3",
             "score3", "class4", "score4", "class5", "score5"});
  for (const Result& result : report.results) {
    if (!result.accuracy) continue;
    for (const Prediction& one : result.accuracy->predictions) {
      Names row{result.id, one.name, std::to_string(one.label),
                one.rank ? std::to_string(*one.rank) : ""};
      for (std::size_t place = 0; place < one.top5.size(); ++place)
        row.insert(row.end(), {std::to_string(one.top5[place]),
                               fmt::format("{:.7g}", one.top5_scores[place])});
      row.resize(kColumns);
      table.add(std::move(row));
    }
  }
  return table.to_csv();
}

}  // namespace trtdyno::report
