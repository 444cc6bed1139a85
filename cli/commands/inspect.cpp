#include "backends/cuda/device.hpp"
#include "command.hpp"
#include "core/fail.hpp"
#include "prepare/checks.hpp"
#include "prepare/prepare.hpp"
#include "publish.hpp"
#include "report/inspection.hpp"
#include "result/document.hpp"
#include "trtdyno/build.hpp"

namespace trtdyno::cli {
namespace {

/// Reading a file's structure takes no option but those for output.
void require_plain(const Invocation& invocation) {
  for (const Argument& argument : invocation.arguments) {
    if (!holds(names_of(output_options().options), argument.option->name)) {
      reject("{} applies to an engine, or with --network; leave it out", argument.flag());
    }
  }
}

report::Inspection inspect_network(const Model& model, const Settings& settings) {
  const Network network = Network::parse(model, settings.options);
  if (!settings.exported_network.empty()) network.export_graph(settings.exported_network);
  const std::string text = network.to_text();
  return {settings.show_network ? text : "", {{"kind", "network"}, {"text", text}}};
}

bool has_gpu(const Reporter& reporter) {
  try {
    return !cuda::devices().empty();
  } catch (const BackendError& error) {
    reporter.warn("engine-not-loaded",
                  "an engine's layers, and without a manifest its tensors, can only be read on a "
                  "GPU, and {cause}",
                  fmt::arg("cause", error.what()));
    return false;
  }
}

report::Inspection inspect_engine(const Model& model, const Options& options,
                                  const Reporter& reporter) {
  const runtime::ModelData& data = runtime::data_of(model);
  prepare::require_no_recipe(options, data.label());
  if (!data.manifest_problem.empty())
    reporter.warn("manifest-ignored", "{cause}", fmt::arg("cause", data.manifest_problem));
  report::Inspection inspection = report::inspect_plan(data);
  if (!has_gpu(reporter)) {
    if (data.manifest) report::add_recorded(inspection, *data.manifest);
    return inspection;
  }
  const Engine engine = prepare::prepare(model, options, {}, reporter).engine;
  const prepare::EngineData& loaded = prepare::data_of(engine);
  report::add_loaded(inspection, loaded.signature, loaded.engine->details());
  return inspection;
}

report::Inspection inspect(const Call& call, const Reporter& reporter) {
  const Settings& settings = call.settings;
  const Model model = call.model(call.operand());
  const runtime::ModelData& data = runtime::data_of(model);
  if (settings.show_network || !settings.exported_network.empty())
    return inspect_network(model, settings);
  if (!data.onnx) return inspect_engine(model, settings.options, reporter);
  require_plain(call.invocation);
  return report::inspect_onnx(data, *data.onnx);
}

ExitStatus run_inspect(const Call& call) {
  if (!call.settings.options.cache.runtime_cache.empty())
    reject("--runtime-cache applies to running an engine; leave it out");
  const Reporter reporter(call.settings.options.observer);
  report::Inspection inspection = inspect(call, reporter);
  Json document = result::make_document("inspect", {}, reporter.diagnostics());
  document["inspection"] = std::move(inspection.json);
  call.publish(inspection.text, std::move(document));
  return kDone;
}

}  // namespace

Command inspect_command() {
  static const OptionGroup own{
      "TensorRT's view of an ONNX model",
      {
          {"network", "", "Show the parsed network's layers",
           [](Settings& s, const Argument&) { s.show_network = true; }},
          output_option("export-network", "Write them as an ONNX-like file for Netron",
                        runtime::FileKind::network, &Settings::exported_network),
      }};
  return {.name = "inspect",
          .summary = "Show what a model or an engine holds",
          .examples =
              "Examples:\n"
              "  trtdyno inspect model.onnx\n"
              "  trtdyno inspect model.onnx --network\n"
              "  trtdyno inspect model.engine --json -",
          .operand = "FILE",
          .operand_help = "An ONNX file or a TensorRT engine",
          .groups = {&own, &output_options(), &backend_options(), &rewrite_options(),
                     &precision_options(), &calibration_options(), &image_options(),
                     &text_options(), &network_options(), &load_options()},
          .run = run_inspect};
}

}  // namespace trtdyno::cli
