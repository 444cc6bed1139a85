#include "backends/kinds.hpp"
#include "command.hpp"
#include "core/json_reading.hpp"
#include "core/text_file.hpp"
#include "measure/capacity.hpp"
#include "measure/options.hpp"
#include "publish.hpp"
#include "report/html/page.hpp"
#include "report/overview.hpp"
#include "report/verdict.hpp"
#include "result/document.hpp"
#include "saved_results.hpp"

namespace trtdyno::cli {
namespace {

/// A new limit or price replaces the one that a result was saved with.
void apply_anew(std::vector<Result>& results, const MeasureOptions& options,
                const Reporter& reporter) {
  measure::check_options(options);
  for (Result& result : results) {
    measure::apply_limits(result, measure::limits_of(options), reporter);
    if (options.latency_limit && result.mode && !result.mode->copies &&
        !backends::runs_on_cpu(result.backend.name))
      reporter.warn("limit-without-copies",
                    "{id:?} was timed without its copies, which a latency limit counts; measure it "
                    "with --copies",
                    fmt::arg("id", result.id));
    if (options.price_per_hour || result.cost)
      measure::apply_price(
          result, options.price_per_hour.value_or(result.cost.value_or(Cost{}).price_per_hour));
  }
}

ExitStatus run_report(const Call& call) {
  if (call.invocation.operands.empty())
    reject("report: give RESULT.json; see `trtdyno report --help`");
  std::vector<report::SavedDocument> documents = read_documents(call.invocation.operands);
  report::Collection all = read_or_reject("cannot put these results together", "", [&] {
    return report::Collection::of(std::move(documents));
  });
  const Reporter reporter(call.settings.options.observer);
  apply_anew(all.report.results, call.settings.measure, reporter);
  std::ranges::copy(reporter.warnings(), std::back_inserter(all.warnings));
  if (call.kept != nullptr) call.kept->page = report::to_html(all);
  const std::string table =
      all.report.results.empty() ? "" : "\n" + report::results_table(all.report).to_text();
  call.publish(
      printable_lines(join(report::verdict_of(all), "\n")) + "\n" + table,
      call.kept != nullptr ? result::make_report_document("report", all.report) : Json::object(),
      render(call.settings, all));
  return call.settings.measure.latency_limit && result::misses_limit(all.report.results)
             ? kCheckFailed
             : kDone;
}

}  // namespace

Command report_command() {
  static const OptionGroup own{"Output",
                               {output_option("output", "The same as --html",
                                              runtime::FileKind::text, &Settings::html, 'o')},
                               false};
  static const OptionGroup anew{"For the saved timings",
                                {*find_named(load_mode_options().options, "latency-limit"),
                                 *find_named(load_mode_options().options, "price")},
                                false};
  return {.name = "report",
          .summary = "Make a page or a table of saved results",
          .examples =
              "Examples:\n"
              "  trtdyno report bench.json -o report.html\n"
              "  trtdyno report bench.json eval.json --markdown - --trace trace.json",
          .operand = "RESULT...",
          .operand_help = "Files that --json wrote",
          .groups = {&own, &anew, &table_options()},
          .run = run_report};
}

}  // namespace trtdyno::cli
