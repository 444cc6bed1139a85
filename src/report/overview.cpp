#include "report/overview.hpp"

#include <fmt/format.h>

#include "core/units.hpp"
#include "report/accuracy_text.hpp"
#include "report/explanation_text.hpp"
#include "report/result_text.hpp"
#include "report/table.hpp"
#include "report/task_text.hpp"
#include "report/tuning_text.hpp"
#include "result/document.hpp"
#include "result/metrics.hpp"

namespace trtdyno {
namespace report {
namespace {

using Describe = std::string (*)(const Result&);

std::string backend_of(const Result& result) {
  return result.backend.name.empty() ? "" : describe_backend(result.backend);
}
std::string mode_of(const Result& result) { return result.mode ? describe_mode(result) : ""; }

/// What every result that has one says alike; empty if they differ.
std::string in_common(const Report& report, Describe describe) {
  Names found;
  for (const Result& result : report.results) {
    if (const std::string text = describe(result); !text.empty() && !holds(found, text))
      found.push_back(text);
  }
  return found.size() == 1 ? found.front() : "";
}

std::string remark_on(const Result& result, const Result* best) {
  if (result.status != Status::ok) return std::string(result::to_string(result.status));
  if (&result == best) return "best within the limit";
  return result.latency_limit && !result.latency_limit->met ? "misses the limit" : "";
}

std::string number(const std::optional<double>& value) {
  return value ? format_number(*value) : "";
}
std::string interval(const std::optional<Interval>& ends) {
  return ends ? format_interval(*ends) : "";
}

Names figures_of(const Result& result) {
  if (!result.latency_ms) return Names(9);
  const Distribution& latency = *result.latency_ms;
  const Energy energy = result.energy.value_or(Energy{});
  const std::optional<LimitCheck>& limit = result.latency_limit;
  return {std::to_string(result.batch.value_or(1)),
          number(latency.median),
          interval(latency.median_interval),
          shows_percentile(99, latency.count) ? number(latency.p99) : "",
          limit && limit->upper_bound_ms && !result.capacity
              ? fmt::format("p{:g} ≤ {}", limit->percentile, number(limit->upper_bound_ms))
              : "",
          number(result.throughput.value_or(Throughput{}).samples_per_s),
          number(energy.mj_per_inference),
          interval(energy.mj_interval),
          number(energy.mean_w)};
}

Names serving_of(const Result& result) {
  const std::optional<Capacity>& capacity = result.capacity;
  const std::optional<Generation>& generation = result.generation;
  return {capacity ? number(capacity->rate_per_s) : "",
          result.cost ? number(result.cost->per_million_inferences) : "",
          generation ? number(generation->first_token_ms.median) : "",
          generation ? number(generation->tokens_per_s) : ""};
}

Names accuracy_of(const Result& result) {
  if (!result.accuracy)
    return {result.task ? std::to_string(result.task->count) : "", "", "", "", ""};
  const Accuracy& found = *result.accuracy;
  const Names top1 = rate_cells(found.top1_correct, found.count, found.top1_interval);
  const Names top5 = rate_cells(found.top5_correct, found.count, found.top5_interval);
  return {std::to_string(found.count), top1[0], top1[1], top5[0], top5[1]};
}

/// The metric of all the results that are no classifier's; empty if they have several.
std::string shared_metric(const Report& report) {
  std::set<std::string> metrics;
  for (const Result& result : report.results) {
    if (result.task && !result.accuracy)
      metrics.emplace(result::metric_named(result.task->metric).label);
  }
  return metrics.size() == 1 ? *metrics.begin() : "";
}

Names task_of(const Result& result, bool names_metric) {
  if (!result.task || result.accuracy) return Names(2);
  Names cells = task_cells(*result.task);
  if (names_metric)
    cells.front() += fmt::format(" {}", result::metric_named(result.task->metric).label);
  return cells;
}

Table comparisons_table(const std::vector<Comparison>& comparisons) {
  const std::string& first = comparisons.front().baseline;
  const bool shared =
      std::ranges::count(comparisons, first, &Comparison::baseline) == std::ssize(comparisons);
  Table table("llrrr");
  table.add(
      {shared ? "against " + first : "comparison", "verdict", "speed-up", "95% interval", "pairs"});
  for (const Comparison& comparison : comparisons) {
    std::string verdict(result::to_string(comparison.verdict));
    if (comparison.verdict == Verdict::equivalent)
      verdict += fmt::format(" within {:g}%", 100 * comparison.margin);
    table.add({comparison.candidate + (shared ? "" : " against " + comparison.baseline), verdict,
               number(comparison.speedup), interval(comparison.speedup_interval),
               comparison.pairs > 0 ? std::to_string(comparison.pairs) : ""});
  }
  return table;
}

/// What does not fit the table: errors, rails, layers and how accuracy was found.
std::string details_of(const Result& result) {
  if (result.status == Status::failed)
    return fmt::format("{}: {}\n", printable(result.id), printable_lines(result.error));
  return !result.layers.empty() || result.accuracy || result.task ||
                 (result.energy && !result.energy->rails_w.empty())
             ? to_text(result)
             : "";
}

std::string tuning_text(const Report& report, const Tuning& tuning) {
  Names blocks{printable_lines(join(tuning_verdict(report, tuning), "\n")) + "\n",
               printable(heading(report)) + "\n" + results_table(report).to_text(),
               losses_table(tuning).to_text()};
  if (!report.comparisons.empty())
    blocks.push_back(comparisons_table(report.comparisons).to_text());
  blocks.push_back(regions_table(tuning).to_text());
  return join(blocks, "\n");
}

}  // namespace

std::string heading(const Report& report) {
  Names parts{in_common(report, backend_of), in_common(report, mode_of)};
  std::erase(parts, "");
  return join(parts, "; ");
}

Table results_table(const Report& report) {
  const std::string metric = shared_metric(report);
  Table table("l" + std::string(20, 'r'));
  table.add({"model",          "batch",    "median ms",    "95% interval",
             "p99 ms",         "bound ms", "samples/s",    "mJ",
             "95% interval",   "W",        "holds /s",     "cost of a million",
             "first token ms", "tokens/s", "samples",      "top-1",
             "95% interval",   "top-5",    "95% interval", metric.empty() ? "score" : metric,
             "95% interval",   "backend",  "mode",         ""});
  const Result* const best = result::best_within_limit(report.results);
  const auto add = [&](const Result& result, bool is_round) {
    Names row = figures_of(result);
    row.insert(row.begin(), result.id);
    std::ranges::move(serving_of(result), std::back_inserter(row));
    std::ranges::move(accuracy_of(result), std::back_inserter(row));
    std::ranges::move(task_of(result, metric.empty()), std::back_inserter(row));
    for (const Describe describe : {backend_of, mode_of})
      row.push_back(!is_round && in_common(report, describe).empty() ? describe(result) : "");
    row.push_back(remark_on(result, best));
    table.add(std::move(row));
  };
  for (const Result& result : report.results) add(result, false);
  if (report.round) add(*report.round, true);
  table.drop_empty_columns();
  return table;
}

Table gate_table(const std::vector<result::GateCheck>& gate) {
  Table table("llrrrr");
  table.add({"against the baseline", "verdict", "then ms", "now ms", "change", "rebuilt ms",
             "the baseline is from"});
  for (const result::GateCheck& check : gate) {
    const std::string change =
        check.ms && check.baseline_ms
            ? fmt::format("{:+.1f}%", 100 * (*check.ms / *check.baseline_ms - 1))
            : "";
    table.add({check.id, join(split(to_string(check.verdict), "_"), " "), number(check.baseline_ms),
               number(check.ms), change, number(check.confirmation_ms), join(check.flags, "; ")});
  }
  table.drop_empty_columns();
  return table;
}

std::string gate_text(const std::vector<result::GateCheck>& gate) {
  return gate.empty() ? "" : "\n" + gate_table(gate).to_text();
}

std::string to_markdown(const Report& report, const std::vector<result::GateCheck>& gate,
                        const Names& warnings) {
  Names blocks{escape_markdown(heading(report)) + "\n", results_table(report).to_markdown()};
  if (!report.comparisons.empty())
    blocks.push_back(comparisons_table(report.comparisons).to_markdown());
  if (!report.accuracy_comparisons.empty())
    blocks.push_back(accuracy_comparisons_table(report.accuracy_comparisons).to_markdown());
  for (const Table& table : task_tables(report)) blocks.push_back(table.to_markdown());
  for (const Result& result : report.results) {
    if (result.explanation)
      blocks.push_back(explained_layers_table(*result.explanation).to_markdown());
    for (const std::string& finding : describe_findings(result))
      blocks.push_back("- " + escape_markdown(result.id + ": " + finding) + "\n");
  }
  if (!report.time_differences.empty())
    blocks.push_back(time_differences_table(report).to_markdown());
  if (!gate.empty()) blocks.push_back(gate_table(gate).to_markdown());
  if (report.tuning) {
    blocks.insert(blocks.begin(),
                  escape_markdown(join(tuning_verdict(report, *report.tuning), " ")) + "\n");
    blocks.push_back(losses_table(*report.tuning).to_markdown());
  }
  std::string list;
  for (const Result& result : report.results) {
    if (result.status == Status::failed)
      list +=
          "- Failed: " + escape_markdown(result.id + ": " + join(split(result.error, "\n"), " ")) +
          "\n";
  }
  for (const std::string& warning : warnings)
    list += "- Warning: " + escape_markdown(join(split(warning, "\n"), " ")) + "\n";
  blocks.push_back(list);
  std::erase_if(blocks, [](const std::string& block) { return trim(block).empty(); });
  return join(blocks, "\n");
}

}  // namespace report

std::string to_text(const Report& report) {
  if (report.tuning) return report::tuning_text(report, *report.tuning);
  std::string tasks;
  for (const report::Table& table : report::task_tables(report)) tasks += "\n" + table.to_text();
  if (report.results.size() == 1) return to_text(report.results.front()) + tasks;
  const std::string heading = printable(report::heading(report));
  Names blocks{(heading.empty() ? "" : heading + "\n") + report::results_table(report).to_text()};
  std::ranges::transform(report.results, std::back_inserter(blocks), report::details_of);
  if (report.round) blocks.push_back(report::details_of(*report.round));
  if (!report.comparisons.empty())
    blocks.push_back(report::comparisons_table(report.comparisons).to_text());
  if (!report.accuracy_comparisons.empty())
    blocks.push_back(report::accuracy_comparisons_table(report.accuracy_comparisons).to_text());
  if (!report.time_differences.empty())
    blocks.push_back(report::time_differences_table(report).to_text());
  std::erase(blocks, "");
  return join(blocks, "\n") + tasks;
}

}  // namespace trtdyno
