#include "command.hpp"
#include "core/fail.hpp"
#include "core/units.hpp"
#include "outputs.hpp"
#include "prepare/build_plan.hpp"
#include "prepare/prepare.hpp"
#include "report/result_text.hpp"
#include "result/document.hpp"

namespace trtdyno::cli {
namespace {

SaveOptions save_options(const Settings& settings) {
  if (settings.ultralytics_metadata.empty()) return {};
  const Json metadata =
      Json::parse(read_file(settings.ultralytics_metadata).text(), nullptr, false);
  if (!metadata.is_object()) {
    reject("--ultralytics: {} must hold one JSON object, in UTF-8",
           quote(settings.ultralytics_metadata.string()));
  }
  return {metadata.dump()};
}

Result result_of(const prepare::BuiltPlan& built, const Reporter& reporter) {
  const runtime::Manifest manifest =
      runtime::data_of(built.plan).manifest.value_or(runtime::Manifest{});
  const std::string name = prepare::name_for(manifest.source.path);
  return {.id = name,
          .name = name,
          .model = manifest.source,
          .backend = manifest.backend,
          .precision = manifest.precision,
          .recipe = manifest.options,
          .engine_cache = built.cache,
          .wall_ms = {.build = built.ms},
          .notes = reporter.notes(),
          .warnings = reporter.warnings()};
}

ExitStatus run(const Call& call) {
  const Settings& settings = call.settings;
  if (settings.output.empty()) reject("build: name the engine file with -o");
  runtime::require_saveable(settings.output);
  protect(settings, {runtime::manifest_path(settings.output)});
  const SaveOptions saving = save_options(settings);

  const Reporter reporter(settings.options.observer);
  const prepare::BuiltPlan built =
      prepare::build_only(open_model(call.operand(), settings), settings.options, reporter);
  built.plan.save(settings.output, saving);

  const Result result = result_of(built, reporter);
  Json document = result::make_document("build", {result});
  document["results"][0]["engine"] = {{"path", settings.output.string()},
                                      {"bytes", built.plan.bytes().size()}};
  call.publish(fmt::format("{}: {}, {} {} in {}\n", printable(settings.output.string()),
                           format_bytes(built.plan.bytes().size()),
                           built.cache == "hit" ? "from the cache of" : "built by",
                           report::describe_backend(result.backend), format_wall_time(built.ms)),
               std::move(document));
  return kDone;
}

}  // namespace

Command build_command() {
  static const OptionGroup own{
      "Engine file",
      {
          {"output", "FILE", "The engine to write; its manifest goes to FILE.json",
           [](Settings& s, const Argument& a) { s.output = a.value; }, 'o'},
          {"ultralytics", "FILE", "Put this file's JSON before the plan, as Ultralytics does",
           [](Settings& s, const Argument& a) { s.ultralytics_metadata = a.value; }},
      }};
  return {.name = "build",
          .summary = "Build a TensorRT engine",
          .examples =
              "Examples:\n"
              "  trtdyno build model.onnx -o model.engine --precision fp16\n"
              "  trtdyno build model.onnx -o model.engine --profile x:1x3x224x224..32x3x224x224",
          .operand = "MODEL",
          .operand_help = "An ONNX file",
          .groups = {&own, &shape_options(), &precision_options(), &image_options(),
                     &network_options(), &builder_options(), &backend_options(), &output_options()},
          .run = run};
}

}  // namespace trtdyno::cli
