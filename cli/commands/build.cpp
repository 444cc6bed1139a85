#include "command.hpp"
#include "core/fail.hpp"
#include "core/units.hpp"
#include "report/accuracy_text.hpp"
#include "report/precision_text.hpp"
#include "report/result_text.hpp"
#include "result/document.hpp"
#include "worker/client.hpp"
#include "worker_options.hpp"

namespace trtdyno::cli {
namespace {

std::string lines_about(const Result& result) {
  std::string text;
  if (!result.rewrites.empty())
    text += fmt::format("  rewritten: {}\n", report::describe_rewrites(result.rewrites));
  if (result.precision.check)
    text += fmt::format("  {}\n", report::describe_verdict(*result.precision.check));
  return text;
}

SaveOptions save_options(const Settings& settings) {
  if (settings.ultralytics_metadata.empty()) return {};
  const Json metadata = try_parse_json(read_file(settings.ultralytics_metadata).text());
  if (!metadata.is_object()) {
    reject("--ultralytics: {} must hold one JSON object, in UTF-8",
           quote(settings.ultralytics_metadata.string()));
  }
  return {metadata.dump()};
}

worker::Reply execute(const Settings& settings, worker::Request request) {
  const std::vector<WorkerOptions> workers = workers_of(settings);
  if (workers.size() > 1) reject("build: give one --worker");
  return workers.empty() ? worker::InProcess().execute(std::move(request))
                         : worker::Client(workers.front()).execute(std::move(request));
}

ExitStatus run_build(const Call& call) {
  const Settings& settings = call.settings;
  if (settings.output.empty()) reject("build: name the engine file with -o");
  const SaveOptions saving = save_options(settings);

  const worker::Reply built = execute(
      settings, {{worker::Operation::build, settings.options}, {call.model(call.operand())}});
  if (!built.plan && !built.report.results.empty())
    throw CheckFailed(built.report.results.front().error, built.report.results.front());
  if (!built.plan) fail("the worker sent no engine");
  built.plan->save(settings.output, saving);

  const Result& result = built.report.results.at(0);
  Json document = result::make_document("build", {result});
  document["results"][0]["engine"] = {{"path", settings.output.string()},
                                      {"bytes", built.plan->bytes().size()}};
  call.publish(fmt::format("{}: {}, {} {} in {}\n{}", printable(settings.output.string()),
                           format_bytes(built.plan->bytes().size()),
                           result.engine_cache == "hit" ? "from the cache of" : "built by",
                           report::describe_backend(result.backend),
                           format_wall_time(result.wall_ms.build.value_or(0)), lines_about(result)),
               std::move(document));
  return kDone;
}

}  // namespace

Command build_command() {
  static const OptionGroup own{
      "Engine file",
      {
          output_option("output", "The engine to write; its manifest goes to FILE.json",
                        runtime::FileKind::engine, &Settings::output, 'o'),
          {"ultralytics", "FILE", "Put this file's JSON before the plan, as Ultralytics does",
           [](Settings& s, const Argument& a) { s.ultralytics_metadata = a.value; }},
      },
      false};
  return {.name = "build",
          .summary = "Build a TensorRT engine",
          .examples =
              "Examples:\n"
              "  trtdyno build model.onnx -o model.engine --precision fp16\n"
              "  trtdyno build model.onnx -o model.engine --profile x:1x3x224x224..32x3x224x224",
          .operand = "MODEL",
          .operand_help = "An ONNX file",
          .groups = {&own, &shape_options(), &decoder_options(), &content_options(),
                     &rewrite_options(), &precision_options(), &calibration_options(),
                     &image_options(), &text_options(), &network_options(), &builder_options(),
                     &backend_options(), &worker_options(), &output_options()},
          .run = run_build};
}

}  // namespace trtdyno::cli
