#include "report/html/page.hpp"

#include <fmt/format.h>

#include "report/accuracy_text.hpp"
#include "report/html/charts.hpp"
#include "report/html/style.hpp"
#include "report/overview.hpp"
#include "report/result_text.hpp"
#include "report/tuning_text.hpp"
#include "report/verdict.hpp"

namespace trtdyno::report {
namespace {

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escape_html(text));
}

std::string each(std::string_view tag, const Names& texts) {
  std::string html;
  for (const std::string& text : texts) html += element(tag, text);
  return html;
}

std::string section(std::string_view id, std::string_view title, const std::string& html) {
  if (html.empty()) return "";
  return fmt::format("<section id=\"{}\">{}{}</section>\n", id,
                     title.empty() ? "" : element("h2", title), html);
}

std::string grid(const std::string& charts) {
  return charts.empty() ? "" : "<div class=charts>" + charts + "</div>";
}

std::string folded(std::string_view title, const std::string& html, bool open = false) {
  return fmt::format("<details{}>{}{}</details>", open ? " open" : "", element("summary", title),
                     html);
}

/// What `show` gives for each result, under the result's name.
template <class Show>
std::string by_result(const Report& report, const Show& show) {
  std::string html;
  const auto add = [&](const Result& result) {
    if (const std::string part = show(result); !part.empty())
      html += element("h3", result.id) + part;
  };
  std::ranges::for_each(report.results, add);
  if (report.round) add(*report.round);
  return html;
}

std::string timings_of(const Result& result) {
  const Energy energy = result.energy.value_or(Energy{});
  return grid((result.latency_ms ? latency_charts(*result.latency_ms) : "") +
              power_chart(energy.samples_w, energy.window_s, energy.idle_w));
}

std::string tuning_of(const Report& report) {
  if (!report.tuning) return "";
  const Tuning& tuning = *report.tuning;
  return grid(front_charts(report.results, tuning)) + losses_table(tuning).to_html() +
         element("h3", "The winner's regions") + regions_table(tuning).to_html() +
         folded("Every trial", trials_table(tuning).to_html());
}

std::string comparisons_of(const Collection& all) {
  const Report& report = all.report;
  return comparison_chart(report.comparisons) +
         (report.accuracy_comparisons.empty()
              ? ""
              : accuracy_comparisons_table(report.accuracy_comparisons).to_html()) +
         (all.gate.empty() ? "" : gate_table(all.gate).to_html());
}

std::string circumstances_of(const Collection& all) {
  std::string html;
  for (const Result& result : all.report.results) {
    html += folded(
        result.id + (result.backend.name.empty() ? "" : " on " + describe_backend(result.backend)),
        summary_table(result).to_html(false) + "<ul class=small>" + each("li", result.notes) +
            "</ul>",
        all.report.results.size() == 1);
  }
  return html;
}

std::string runs_of(const Collection& all) {
  std::string html;
  for (const auto& [command_line, system] : all.runs)
    html += (command_line.empty() ? "" : element("pre", command_line)) + "<p class=small>" +
            escape_html(system) + "</p>";
  return html;
}

}  // namespace

std::string to_html(const Collection& all) {
  const Report& report = all.report;
  Names verdict = verdict_of(all);
  if (!all.warnings.empty())
    verdict.push_back(fmt::format("Read the {} below before you rely on this.",
                                  plural(all.warnings.size(), "warning")));
  const std::string body =
      section("verdict", "", each("p", verdict)) +
      section("results", "Results",
              report.results.empty() ? ""
                                     : "<p class=small>" + escape_html(heading(report)) + "</p>" +
                                           results_table(report).to_html()) +
      section("tuning", "Tuning", tuning_of(report)) +
      section("latency", "Latency and power",
              by_result(report, timings_of) + grid(power_chart(all.power_w, 0, std::nullopt))) +
      section("comparisons", "Comparisons", comparisons_of(all)) +
      section("sweep", "Side by side",
              report.tuning && report.results.size() == report.tuning->held_out.size()
                  ? ""
                  : grid(sweep_charts(report.results))) +
      section("layers", "Layers",
              by_result(report, [](const Result& result) { return layer_chart(result.layers); })) +
      section("outputs", "Outputs",
              by_result(report,
                        [](const Result& result) {
                          return result.check ? differences_table(result.check->outputs).to_html()
                                              : "";
                        })) +
      section("machine", "Machine and mode", circumstances_of(all)) +
      section("warnings", "Warnings",
              all.warnings.empty() ? "" : "<ul>" + each("li", all.warnings) + "</ul>") +
      section("reproduce", "To reproduce", runs_of(all));
  return fmt::format(
      "<!doctype html>\n<html lang=en><head><meta charset=utf-8>"
      "<meta name=viewport content=\"width=device-width, initial-scale=1\">"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">"
      "{}<style>{}</style></head>\n<body><h1>trtdyno report</h1>\n{}</body></html>\n",
      element("title", "trtdyno: " + shorten(verdict.front(), 100)), kStyle, body);
}

}  // namespace trtdyno::report
