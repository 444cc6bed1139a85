#include "trtdyno/tune.hpp"

#include "command.hpp"
#include "core/fail.hpp"
#include "core/units.hpp"
#include "publish.hpp"
#include "tune/output_files.hpp"
#include "worker_options.hpp"

namespace trtdyno::cli {
namespace {

ExitStatus run_tune(const Call& call) {
  const Settings& settings = call.settings;
  if (settings.folder.empty()) reject("tune: name the folder for the results with -o");
  TuneOptions options = settings.tune;
  options.data = settings.data;
  options.workers = workers_of(settings);
  bool reached = true;
  try {
    const Report report =
        tune(call.model(call.operand()), settings.folder, settings.options, options);
    save_with_command(call, report, settings.folder / "tune.json", settings.folder / "report.html");
    publish_report(call, report);
    reached = report.tuning && report.tuning->fast_enough != false;
  } catch (const Cancelled&) {
    call.console.message(Severity::note, "the same command resumes the search");
    throw;
  }
  call.console.message(Severity::note,
                       "the winner is " + quote((settings.folder / "best.onnx").string()));
  return reached ? kDone : kCheckFailed;
}

}  // namespace

Command tune_command() {
  static const OptionGroup own{
      "Search",
      {
          {"output", "DIR", "The folder for the winner, the report and the journal",
           [](Settings& s, const Argument& a) { s.folder = a.value; }, 'o'},
          {"max-drop", "POINTS",
           "The budget: how many points of the task's metric, or dB, below FP32",
           [](Settings& s, const Argument& a) { s.tune.max_drop = to_double(a); }},
          {"max-error", "PERCENT", "The budget with no labels: the error, of FP32's largest value",
           [](Settings& s, const Argument& a) {
             s.tune.max_relative_error = parse_percentage(a.flag(), a.value);
           }},
          {"min-speedup", "X",
           "Instead of a budget: the most accurate variant that is X times as fast as FP16",
           [](Settings& s, const Argument& a) { s.tune.min_speedup = to_double(a); }},
          {"objective", "NAME", "latency (default), throughput or energy",
           [](Settings& s, const Argument& a) { s.tune.objective = a.value; }},
          {"time-budget", "TIME", "For the whole of it, over all resumptions (default: 10m)",
           [](Settings& s, const Argument& a) {
             s.tune.time_budget = parse_time(a.flag(), a.value);
           }},
          {"max-trials", "N", "Stop after so many, the plain variants included",
           [](Settings& s, const Argument& a) { s.tune.max_trials = to_int(a, 1, 100'000); }},
      },
      false};
  return {.name = "tune",
          .summary = "Find the fastest variant of a model within an accuracy budget",
          .examples =
              "Examples:\n"
              "  trtdyno tune model.onnx --data val/ --calib calib/ --max-drop 0.5 -o out/\n"
              "  trtdyno tune model.onnx --data inputs.npz --calib more.npz --max-error 2% -o out/",
          .operand = "MODEL",
          .operand_help = "An ONNX file in FP32",
          .groups = {&own, &data_options(), &label_options(), &task_options(), &rewrite_options(),
                     &calibration_options(), &image_options(), &text_options(), &shape_options(),
                     &content_options(), &worker_options(), &cluster_options(), &output_options(),
                     &table_options(), &backend_options(), &builder_options()},
          .run = run_tune,
          .add_files = [](const Settings& settings, runtime::FileUses& files) {
            tuning::reserve_output_files(settings.folder, files);
          }};
}

}  // namespace trtdyno::cli
