#include "command.hpp"
#include "core/json_reading.hpp"
#include "core/text_file.hpp"
#include "publish.hpp"
#include "report/overview.hpp"
#include "report/verdict.hpp"

namespace trtdyno::cli {
namespace {

ExitStatus run_report(const Call& call) {
  if (call.invocation.operands.empty())
    reject("report: give RESULT.json; see `trtdyno report --help`");
  report::Collection all;
  for (const std::string& path : call.invocation.operands) {
    const std::string text = read_text_file(path);
    read_or_reject("cannot use " + quote(path), "Give a file that trtdyno's --json wrote",
                   [&] { all.add(parse_json(text)); });
  }
  const std::string table =
      all.report.results.empty() ? "" : "\n" + report::results_table(all.report).to_text();
  call.publish(printable_lines(join(report::verdict_of(all), "\n")) + "\n" + table, Json::object(),
               render(call.settings, all));
  return kDone;
}

}  // namespace

Command report_command() {
  static const OptionGroup own{"Output",
                               {output_option("output", "The same as --html",
                                              runtime::FileKind::text, &Settings::html, 'o')},
                               false};
  return {.name = "report",
          .summary = "Make a page or a table of saved results",
          .examples =
              "Examples:\n"
              "  trtdyno report bench.json -o report.html\n"
              "  trtdyno report bench.json eval.json --markdown - --trace trace.json",
          .operand = "RESULT...",
          .operand_help = "Files that --json wrote",
          .groups = {&own, &table_options()},
          .run = run_report};
}

}  // namespace trtdyno::cli
