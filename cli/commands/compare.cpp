#include "trtdyno/compare.hpp"

#include "command.hpp"
#include "core/units.hpp"
#include "interrupt.hpp"
#include "jobs.hpp"
#include "publish.hpp"

namespace trtdyno::cli {
namespace {

ExitStatus run_compare(const Call& call) {
  const Settings& settings = call.settings;
  publish_report(
      call, compare(open_jobs(call, call.jobs()), settings.compare, settings.options.observer));
  return interrupted() ? kInterrupted : kDone;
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
              "  trtdyno compare model.onnx@backend=ort-cuda model.onnx@backend=tensorrt",
          .operand = "MODEL...",
          .operand_help =
              "The baseline, then the candidates; FILE@option=value,... sets one model's options",
          .groups = {&own, &shape_options(), &content_options(), &timed_data_options(),
                     &timing_options(), &output_options(), &table_options(), &name_options(),
                     &backend_options(), &rewrite_options(), &precision_options(),
                     &calibration_options(), &image_options(), &text_options(), &network_options(),
                     &builder_options(), &load_options()},
          .run = run_compare};
}

}  // namespace trtdyno::cli
