#include "report/task_text.hpp"

#include <cmath>

#include "result/metrics.hpp"

namespace trtdyno::report {
namespace {

constexpr std::size_t kClassNameWidth = 48;

std::string shown(const std::string& metric, double value) {
  const result::MetricTraits traits = result::metric_named(metric);
  if (traits.scale == 100) return fmt::format("{:.2f}%", 100 * value);
  return traits.unit.empty() ? fmt::format("{:.5g}", value)
                             : fmt::format("{:.2f} {}", value, traits.unit);
}

std::string unit_of(const std::string& metric) {
  const result::MetricTraits traits = result::metric_named(metric);
  return std::string(trim(fmt::format("{} {}", traits.label, traits.unit)));
}

void add_coco_rows(Table& summary, const TaskResult& task) {
  const auto add = [&](const char* label,
                       std::initializer_list<std::pair<const char*, const char*>> keys) {
    Names parts;
    for (const auto& [key, words] : keys) {
      if (task.values.contains(key) && task.values.at(key) >= 0)
        parts.push_back(fmt::format("{:.2f}% {}", 100 * task.values.at(key), words));
    }
    summary.add({label, join(parts)});
  };
  add("AP by IoU", {{"ap50", "at 0.5"}, {"ap75", "at 0.75"}});
  add("AP by size", {{"ap_small", "small"}, {"ap_medium", "medium"}, {"ap_large", "large"}});
  add("AR", {{"ar1", "with 1 detection"}, {"ar10", "with 10"}, {"ar100", "with 100"}});
  add("AR by size", {{"ar_small", "small"}, {"ar_medium", "medium"}, {"ar_large", "large"}});
}

Table task_comparisons_table(const std::vector<TaskComparison>& comparisons) {
  const TaskComparison& first = comparisons.front();
  Table table("lrrl");
  table.add(
      {"against " + first.baseline, unit_of(first.metric), "95% interval", "differs most on"});
  for (const TaskComparison& one : comparisons) {
    const result::MetricTraits traits = result::metric_named(one.metric);
    std::string most =
        one.most_different.empty() ? "" : shorten(one.most_different.front().name, kClassNameWidth);
    if (!most.empty() && one.metric == "psnr")
      most += fmt::format(", by {:+.2f} dB", one.most_different.front().difference);
    table.add({one.candidate + (one.baseline == first.baseline ? "" : " against " + one.baseline),
               fmt::format(fmt::runtime(traits.unit.empty() ? "{:+.5g}" : "{:+.2f}"),
                           traits.scale * one.difference) +
                   (one.metric == first.metric ? "" : " " + unit_of(one.metric)),
               interval_text(one.metric, one.difference_interval, true), most});
  }
  table.drop_empty_columns();
  return table;
}

Table accuracy_gate_table(const AccuracyGate& gate) {
  Table table("llrll");
  table.add({fmt::format("may lose {:g}", gate.max_drop), "against", "lost", "gate", ""});
  for (const DropCheck& check : gate.checks) {
    table.add(
        {check.id, gate.baseline.empty() ? check.baseline : gate.baseline,
         fmt::format("{:.3g}", check.drop), check.passed ? "passed" : "FAILED",
         check.passed && check.vouched == false ? "the data are too few to vouch for it" : ""});
  }
  return table;
}

}  // namespace

std::string interval_text(const std::string& metric, const std::optional<Interval>& ends,
                          bool with_sign) {
  if (!ends) return "";
  const result::MetricTraits traits = result::metric_named(metric);
  if (traits.unit.empty()) return fmt::format("{:.5g} to {:.5g}", ends->lo, ends->hi);
  const double low = std::floor(ends->lo * traits.scale * 100 + 1e-6) / 100 + 0.0;
  const double high = std::ceil(ends->hi * traits.scale * 100 - 1e-6) / 100 + 0.0;
  return with_sign ? fmt::format("{:+.2f} to {:+.2f}", low, high)
                   : fmt::format("{:.2f} to {:.2f}", low, high);
}

Names task_cells(const TaskResult& task) {
  return {shown(task.metric, task.value), interval_text(task.metric, task.interval, false)};
}

void add_task(Table& summary, const Result& result) {
  if (!result.task) return;
  const TaskResult& task = *result.task;
  const Names cells = task_cells(task);
  if (!result.accuracy)
    summary.add(
        {std::string(result::metric_named(task.metric).label),
         fmt::format("{}{} ({})", cells[0], cells[1].empty() ? "" : ", 95% interval " + cells[1],
                     plural(task.count, "sample"))});
  if (task.metric == "ap") add_coco_rows(summary, task);
  for (const auto& [name, value] : task.values) {
    if (name != task.metric && task.metric != "ap")
      summary.add({std::string(result::metric_named(name).label), shown(name, value)});
  }
  if (result.accuracy) return;
  const std::string skipped =
      task.skipped.empty()
          ? ""
          : fmt::format(", without {} that could not be read", task.skipped.size());
  for (const auto& [label, text] :
       {std::pair{"data", task.data + skipped}, {"labels", task.labels}, {"scored", task.method}}) {
    if (!text.empty()) summary.add({label, text});
  }
}

Table class_scores_table(const TaskResult& task) {
  Table table("rlrr");
  table.add({"class", "name", task.metric == "ap" ? "objects" : "pixels",
             task.metric == "ap" ? "AP" : "IoU"});
  for (const ClassScore& one : task.per_class)
    table.add({std::to_string(one.index), shorten(one.name, kClassNameWidth),
               std::to_string(one.count), shown(task.metric, one.value)});
  table.drop_empty_columns();
  return table;
}

std::vector<Table> task_tables(const Report& report) {
  std::vector<TaskComparison> comparisons = report.task_comparisons;
  std::erase_if(comparisons, [](const TaskComparison& one) { return one.metric == "accuracy"; });
  std::vector<Table> tables;
  if (!comparisons.empty()) tables.push_back(task_comparisons_table(comparisons));
  if (report.accuracy_gate) tables.push_back(accuracy_gate_table(*report.accuracy_gate));
  return tables;
}

}  // namespace trtdyno::report
