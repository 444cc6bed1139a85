#include "report/html/page.hpp"

#include <fmt/format.h>

#include "report/accuracy_text.hpp"
#include "report/explanation_text.hpp"
#include "report/html/charts.hpp"
#include "report/html/detections.hpp"
#include "report/html/explanation.hpp"
#include "report/html/layout.hpp"
#include "report/overview.hpp"
#include "report/result_text.hpp"
#include "report/task_text.hpp"
#include "report/trends.hpp"
#include "report/tuning_text.hpp"
#include "report/verdict.hpp"

namespace trtdyno::report {
namespace {

/// What `show` gives for each result that has any, with the result's id.
template <class Show>
Json by_result(const Report& report, const Show& show) {
  Json parts = Json::array();
  const auto add = [&](const Result& result) {
    if (const std::string html = show(result); !html.empty())
      parts.push_back({{"id", result.id}, {"html", html}});
  };
  std::ranges::for_each(report.results, add);
  if (report.round) add(*report.round);
  return parts;
}

std::string timings_of(const Result& result) {
  const Energy energy = result.energy.value_or(Energy{});
  return (result.latency_ms ? latency_charts(*result.latency_ms) : "") +
         power_chart(energy.samples_w, energy.window_s, energy.idle_w);
}

std::string layers_of(const Result& result) {
  return result.explanation ? explanation_html(result) : layer_chart(result.layers);
}

std::string outputs_of(const Result& result) {
  return result.check ? differences_table(result.check->outputs).to_html() : "";
}

Json results_of(const Report& report) {
  if (report.results.empty()) return nullptr;
  return {{"heading", heading(report)}, {"table", results_table(report).to_html()}};
}

Json tuning_of(const Report& report) {
  if (!report.tuning) return nullptr;
  const Tuning& tuning = *report.tuning;
  return {{"charts", front_charts(report.results, tuning)},
          {"losses", losses_table(tuning).to_html()},
          {"regions", regions_table(tuning).to_html()},
          {"trials", trials_table(tuning).to_html()}};
}

std::string comparisons_of(const Collection& all) {
  const Report& report = all.report;
  std::string tasks;
  for (const Table& table : task_tables(report)) tasks += table.to_html();
  for (const TaskComparison& one : report.task_comparisons) tasks += differing_images(one);
  return comparison_chart(report.comparisons) +
         (report.time_differences.empty() ? "" : time_differences_table(report).to_html()) +
         (report.accuracy_comparisons.empty()
              ? ""
              : accuracy_comparisons_table(report.accuracy_comparisons).to_html()) +
         tasks + (all.gate.empty() ? "" : gate_table(all.gate).to_html());
}

std::string sweep_of(const Report& report) {
  const bool only_tuned = report.tuning && report.results.size() == report.tuning->held_out.size();
  const bool only_history =
      std::ranges::none_of(report.results, &std::string::empty, &Result::history) &&
      !trends_in(report).empty();
  return only_tuned || only_history ? "" : sweep_charts(report.results);
}

Json machines_of(const Report& report) {
  Json machines = Json::array();
  for (const Result& result : report.results) {
    const std::string place =
        result.backend.name.empty() ? "" : " on " + describe_backend(result.backend);
    machines.push_back({{"title", result.id + place},
                        {"table", summary_table(result).to_html(false)},
                        {"notes", result.notes}});
  }
  return machines;
}

Json runs_of(const Collection& all) {
  Json runs = Json::array();
  for (const auto& [command_line, system] : all.runs)
    runs.push_back({{"command", command_line}, {"system", system}});
  return runs;
}

}  // namespace

std::string to_html(const Collection& all) {
  const Report& report = all.report;
  Names verdict = verdict_of(all);
  if (!all.warnings.empty())
    verdict.push_back(fmt::format("Read the {} below before you rely on this.",
                                  plural(all.warnings.size(), "warning")));
  return lay_out_page({{"title", shorten(verdict.front(), 100)},
                       {"verdict", verdict},
                       {"results", results_of(report)},
                       {"tuning", tuning_of(report)},
                       {"timings", by_result(report, timings_of)},
                       {"power", power_chart(all.power_w, 0, std::nullopt)},
                       {"comparisons", comparisons_of(all)},
                       {"trends", trend_charts(trends_in(report))},
                       {"sweep", sweep_of(report)},
                       {"tasks", by_result(report, task_charts)},
                       {"layers", by_result(report, layers_of)},
                       {"outputs", by_result(report, outputs_of)},
                       {"machines", machines_of(report)},
                       {"warnings", all.warnings},
                       {"runs", runs_of(all)}});
}

}  // namespace trtdyno::report
