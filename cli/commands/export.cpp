#include "command.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/units.hpp"
#include "result/document.hpp"
#include "trtdyno/triton.hpp"

namespace trtdyno::cli {
namespace {

ExitStatus run_export(const Call& call) {
  const Settings& settings = call.settings;
  if (settings.server.empty() || settings.folder.empty())
    reject("export: give --to triton, and the model repository with -o");
  const Result result = export_to_triton(call.model(call.operand()), settings.folder,
                                         settings.options, settings.triton);
  call.publish(to_text(result), result::make_document("export", {result}));
  return kDone;
}

}  // namespace

Command export_command() {
  static const OptionGroup own{
      "Serving",
      {
          {"to", "SERVER", "triton",
           [](Settings& s, const Argument& a) {
             require_choice(a.flag(), a.value, {"triton"});
             s.server = a.value;
           }},
          {"output", "FOLDER", "The model repository, which gets a new version of the model",
           [](Settings& s, const Argument& a) { s.folder = a.value; }, 'o'},
          {"name", "NAME", "The model's name there (default: the file's)",
           [](Settings& s, const Argument& a) { s.triton.name = a.value; }},
          {"p99", "TIME", "Measure, and batch for the most requests within this latency",
           [](Settings& s, const Argument& a) { s.triton.p99 = parse_time(a.flag(), a.value); }},
          {"max-time", "TIME", "For measuring each batch size (default: 3s)",
           [](Settings& s, const Argument& a) {
             s.triton.max_time = parse_time(a.flag(), a.value);
           }},
      },
      false};
  return {.name = "export",
          .summary = "Write a model repository for Triton Inference Server",
          .examples =
              "Examples:\n"
              "  trtdyno export model.onnx --to triton -o models/ --precision fp16 --batch 16\n"
              "  trtdyno export model.engine --to triton -o models/ --name detector --p99 20ms",
          .operand = "MODEL",
          .operand_help = "An ONNX file or a TensorRT engine",
          .groups = {&own, &shape_options(), &content_options(), &timed_data_options(),
                     &output_options(), &backend_options(), &rewrite_options(),
                     &precision_options(), &calibration_options(), &image_options(),
                     &text_options(), &network_options(), &builder_options()},
          .run = run_export};
}

}  // namespace trtdyno::cli
