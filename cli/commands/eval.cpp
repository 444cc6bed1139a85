#include "command.hpp"
#include "core/fail.hpp"
#include "interrupt.hpp"
#include "jobs.hpp"
#include "publish.hpp"
#include "trtdyno/accuracy.hpp"

namespace trtdyno::cli {
namespace {

bool holds_results(const JobSpec& spec) {
  return lowercase(spec.path.extension().string()) == ".json";
}

Report evaluate_files(const Call& call) {
  std::vector<fs::path> files;
  for (const JobSpec& spec : call.jobs()) {
    if (!holds_results(spec))
      reject("give either models or files of results; `--predictions` writes a model's");
    if (spec.name != spec.path.filename())
      reject("{} is a file of results, which takes no name and no options of its own",
             quote(spec.path.string()));
    files.push_back(spec.path);
  }
  return evaluate_predictions(files, call.jobs().front().settings.options,
                              call.settings.evaluation());
}

Report evaluate_models(const Call& call) {
  std::vector<Job> jobs;
  for (const JobSpec& spec : call.jobs())
    jobs.push_back(
        {.model = call.model(spec.path), .options = spec.settings.options, .name = spec.name});
  return evaluate(jobs, call.settings.evaluation(), call.settings.options.observer);
}

ExitStatus run_eval(const Call& call) {
  const Report report = std::ranges::any_of(call.jobs(), holds_results) ? evaluate_files(call)
                                                                        : evaluate_models(call);
  publish_report(call, report);
  if (interrupted()) return kInterrupted;
  return report.accuracy_gate && !report.accuracy_gate->passed ? kCheckFailed : kDone;
}

}  // namespace

Command eval_command() {
  static const OptionGroup own{
      "Output",
      {
          {"per-class", "", "Show each class's accuracy",
           [](Settings& s, const Argument&) { s.per_class = true; }},
          output_option("predictions",
                        "Write COCO results, or each sample's answer as CSV; - is standard output",
                        runtime::FileKind::text, &Settings::predictions),
      },
      false};
  static const OptionGroup gate{
      "Gate",
      {
          {"max-drop", "POINTS",
           "Exit with 1 if a model loses more against the first, or the baseline",
           [](Settings& s, const Argument& a) { s.max_drop = to_double(a); }},
          {"baseline", "FILE", "An earlier evaluation's JSON",
           [](Settings& s, const Argument& a) { s.baseline = a.value; }},
      },
      false};
  return {.name = "eval",
          .summary = "Measure accuracy: top-1, AP, mIoU, PSNR or Spearman",
          .examples =
              "Examples:\n"
              "  trtdyno eval model.onnx --data dataset:imagenette\n"
              "  trtdyno eval model.onnx --data val/ --labels synsets.txt --per-class\n"
              "  trtdyno eval model.onnx model.engine --data val/ --max-drop 0.5\n"
              "  trtdyno eval yolox.onnx --data val2017/ --labels instances.json --decode yolox\n"
              "  trtdyno eval predictions.json --labels instances.json",
          .operand = "MODEL...",
          .operand_help =
              "The baseline, then any to compare, or files of COCO results; FILE@option=value,... "
              "sets one model's options",
          .groups = {&data_options(),
                     &label_options(),
                     &task_options(),
                     &image_options(),
                     &text_options(),
                     &gate,
                     &own,
                     &output_options(),
                     &table_options(),
                     &name_options(),
                     &shape_options(),
                     &tag_options(),
                     &content_options(),
                     &backend_options(),
                     &rewrite_options(),
                     &precision_options(),
                     &calibration_options(),
                     &network_options(),
                     &builder_options(),
                     &load_options()},
          .run = run_eval};
}

}  // namespace trtdyno::cli
