#include "trtdyno/compare.hpp"

#include "command.hpp"
#include "core/fail.hpp"
#include "core/units.hpp"
#include "jobs.hpp"
#include "operations/saved_comparison.hpp"
#include "publish.hpp"
#include "result/reading.hpp"
#include "saved_results.hpp"

namespace trtdyno::cli {
namespace {

ExitStatus compare_saved_results(const Call& call) {
  const Names& paths = call.invocation.operands;
  if (!std::ranges::all_of(paths, is_saved_result))
    reject(
        "compare takes models or saved results, not both; measure the model first, with `trtdyno "
        "bench --json`");
  for (const Argument& argument : call.invocation.arguments) {
    if (!argument.option->writes && argument.option->name != "margin" &&
        argument.option->name != "verbose")
      reject("{} applies to models, and these results are already measured; leave it out",
             argument.flag());
  }
  std::vector<Report> reports;
  Names labels;
  for (report::SavedDocument& saved : read_documents(paths)) {
    reports.push_back(std::move(saved.report));
    labels.push_back(saved.label);
  }
  const Reporter reporter(call.settings.options.observer);
  publish_report(call,
                 operations::compare_saved(reports, labels, call.settings.compare.margin, reporter),
                 {}, reporter);
  return kDone;
}

ExitStatus run_compare(const Call& call) {
  if (std::ranges::any_of(call.invocation.operands, is_saved_result))
    return compare_saved_results(call);
  const Settings& settings = call.settings;
  publish_report(
      call, compare(open_jobs(call, call.jobs()), settings.compare, settings.options.observer));
  return Reporter(settings.options.observer).cancelled() ? kInterrupted : kDone;
}

}  // namespace

Command compare_command() {
  static const OptionGroup own{
      "Verdict",
      {
          {"margin", "PERCENT", "Speeds closer than this are equivalent (default: 1%)",
           [](Settings& s, const Argument& a) {
             s.compare.margin = parse_percentage(a.flag(), a.value);
           }},
          {"max-time", "TIME",
           "Call it undecided after this long (default: 10s for each candidate)",
           [](Settings& s, const Argument& a) {
             s.compare.max_time = parse_time(a.flag(), a.value);
           }},
      },
      false};
  return {.name = "compare",
          .summary = "Tell whether a model is really faster than another",
          .examples =
              "Examples:\n"
              "  trtdyno compare old.engine new.engine\n"
              "  trtdyno compare model.onnx --precision fp32,fp16\n"
              "  trtdyno compare old.json new.json\n"
              "  trtdyno compare model.onnx@backend=ort-cuda model.onnx@backend=tensorrt",
          .operand = "MODEL...",
          .operand_help =
              "The baseline, then the candidates; FILE@option=value,... sets one model's options",
          .groups = {&own, &shape_options(), &tag_options(), &content_options(),
                     &timed_data_options(), &timing_options(), &output_options(), &table_options(),
                     &name_options(), &backend_options(), &rewrite_options(), &precision_options(),
                     &calibration_options(), &image_options(), &text_options(), &network_options(),
                     &builder_options(), &load_options()},
          .run = run_compare};
}

}  // namespace trtdyno::cli
