#include "trtdyno/explain.hpp"

#include "command.hpp"
#include "core/signature.hpp"
#include "jobs.hpp"
#include "publish.hpp"

namespace trtdyno::cli {

Command explain_command() {
  static const OptionGroup own{"Length of the run",
                               {*find_named(length_options().options, "iterations"),
                                *find_named(length_options().options, "duration"),
                                *find_named(length_options().options, "max-time")}};
  return {.name = "explain",
          .summary = "Say where a model's time goes, and what to try",
          .examples =
              "Examples:\n"
              "  trtdyno explain model.onnx --precision fp16 --batch 32 --html why.html\n"
              "  trtdyno explain model.onnx --precision fp16,int8 --calib calib/",
          .operand = "MODEL...",
          .operand_help = "One model or two; FILE@option=value,... sets one model's options",
          .groups = {&shape_options(), &content_options(), &timed_data_options(), &timing_options(),
                     &own, &output_options(), &table_options(), &tag_options(), &name_options(),
                     &backend_options(), &rewrite_options(), &precision_options(),
                     &calibration_options(), &image_options(), &text_options(), &network_options(),
                     &builder_options(), &load_options()},
          .run = [](const Call& call) {
            publish_report(call, explain(open_jobs(call, call.jobs())));
            return kDone;
          }};
}

}  // namespace trtdyno::cli
