#include "command.hpp"
#include "interrupt.hpp"
#include "jobs.hpp"
#include "publish.hpp"
#include "trtdyno/accuracy.hpp"

namespace trtdyno::cli {
namespace {

ExitStatus run_eval(const Call& call) {
  const Settings& settings = call.settings;
  std::vector<Job> jobs;
  for (const JobSpec& spec : call.jobs())
    jobs.push_back(
        {.model = call.model(spec.path), .options = spec.settings.options, .name = spec.name});
  publish_report(call,
                 evaluate(jobs, {settings.data, settings.per_class, !settings.predictions.empty()},
                          settings.options.observer));
  return interrupted() ? kInterrupted : kDone;
}

}  // namespace

Command eval_command() {
  static const OptionGroup own{
      "Output",
      {
          {"per-class", "", "Show each class's accuracy",
           [](Settings& s, const Argument&) { s.per_class = true; }},
          output_option("predictions",
                        "Write each sample's five best classes as CSV; - is standard output",
                        runtime::FileKind::text, &Settings::predictions),
      },
      false};
  return {
      .name = "eval",
      .summary = "Measure top-1 and top-5 accuracy",
      .examples =
          "Examples:\n"
          "  trtdyno eval model.onnx --data dataset:imagenette\n"
          "  trtdyno eval model.onnx --data val/ --labels synsets.txt --per-class\n"
          "  trtdyno eval model.onnx model.engine --data val/ --preprocess "
          "preprocessor_config.json",
      .operand = "MODEL...",
      .operand_help =
          "The baseline, then any to compare; FILE@option=value,... sets one model's options",
      .groups = {&data_options(), &label_options(), &image_options(), &own, &output_options(),
                 &table_options(), &name_options(), &shape_options(), &content_options(),
                 &backend_options(), &rewrite_options(), &precision_options(),
                 &calibration_options(), &network_options(), &builder_options(), &load_options()},
      .run = run_eval};
}

}  // namespace trtdyno::cli
