
#include "reduce/reduce.hpp"

#include "command.hpp"
#include "core/fail.hpp"
#include "data/tensor_files.hpp"
#include "result/document.hpp"
#include "runtime/model_data.hpp"
#include "runtime/recipe_options.hpp"
#include "worker/client.hpp"
#include "worker_options.hpp"

namespace trtdyno::cli {
namespace {

fs::path inputs_beside(fs::path model) { return model.replace_extension(".inputs.npz"); }

/// The user's own, but for the model, its inputs and what names its parts.
Names command_for(const Call& call, const reduce::Case& smallest) {
  const Settings& settings = call.settings;
  Names words{"trtdyno", settings.reduces_mismatch ? "check" : "build", settings.output};
  Recipe recipe = smallest.options.recipe;
  const fs::path inputs = inputs_beside(settings.output);
  if (CalibrationOptions& calibration = recipe.calibration; !calibration.data.empty()) {
    calibration = {
        .data = inputs, .method = calibration.method, .percentile = calibration.percentile};
  } else if (!smallest.options.inputs.tensors.empty()) {
    words.insert(words.end(), {"--input", inputs});
  }
  for (const auto& [name, value] : runtime::options_of(recipe))
    words.push_back("--" + name + (value.empty() ? "" : "=" + value));
  for (const Argument& argument : call.invocation.arguments) {
    for (const OptionGroup* group : {&backend_options(), &limit_options()}) {
      if (find_named(group->options, argument.option->name) != nullptr)
        words.push_back(argument.flag() +
                        (argument.option->value_name.empty() ? "" : "=" + argument.value));
    }
  }
  if (!settings.reduces_mismatch)
    words.insert(words.end(), {"-o", fs::path(settings.output).replace_extension(".engine")});
  return words;
}

worker::Parameters parameters_for(const Settings& settings) {
  const CheckOptions& check = settings.check;
  const auto is_for_one = [](const auto& entry) { return entry.first != "*"; };
  if (std::ranges::any_of(check.absolute_tolerances, is_for_one) ||
      std::ranges::any_of(check.relative_tolerances, is_for_one))
    reject("the outputs change as the graph shrinks; give --atol and --rtol for all of them");
  const bool has_limits = check.max_relative_error || check.min_cosine ||
                          !check.absolute_tolerances.empty() || !check.relative_tolerances.empty();
  if (has_limits && !settings.reduces_mismatch)
    reject("limits on the outputs apply with --check; add that, or leave them out");
  return {
      .operation = settings.reduces_mismatch ? worker::Operation::check : worker::Operation::build,
      .options = settings.options,
      .limits = {check.max_relative_error, check.min_cosine, check.absolute_tolerances,
                 check.relative_tolerances}};
}

ExitStatus run_reduce(const Call& call) {
  const Settings& settings = call.settings;
  if (settings.output.empty()) reject("reduce: name the ONNX file to write with -o");
  std::vector<WorkerOptions> workers = workers_of(settings);
  if (workers.size() > 1) reject("reduce: give one --worker");
  workers.resize(1);
  worker::Client worker(workers.front());
  const Model model = call.model(call.operand());
  const reduce::Reduced found = reduce::reduce(model, parameters_for(settings), worker);
  const TensorMap& inputs = found.smallest.options.inputs.tensors;
  if (!inputs.empty())
    data::write_tensor_file(inputs_beside(settings.output), {inputs}, data::TensorRole::inputs);
  found.smallest.model.save(settings.output);
  const Names command = command_for(call, found.smallest);
  Json document = result::make_document("reduce", {});
  document["reduced"] = {
      {"path", settings.output.string()},
      {"inputs", inputs.empty() ? Json() : Json(inputs_beside(settings.output).string())},
      {"nodes", found.nodes},
      {"nodes_before", found.nodes_before},
      {"builds", found.builds},
      {"failure", found.failure},
      {"command", command}};
  call.publish(fmt::format("{}: {} of {}, after {}. This shows the fault:\n\n  {}\n\n{}\n",
                           printable(settings.output.string()), found.nodes,
                           plural(found.nodes_before, "node"), plural(found.builds, "build"),
                           printable(shell_line(command)), found.failure),
               std::move(document));
  return kDone;
}

}  // namespace

Command reduce_command() {
  static const OptionGroup own{
      "Reduce",
      {output_option("output", "The ONNX file to write; its inputs go to NAME.inputs.npz",
                     runtime::FileKind::onnx, &Settings::output, 'o'),
       {"check", "", "Shrink a mismatch of the outputs, and not a failed build",
        [](Settings& s, const Argument&) { s.reduces_mismatch = true; }}},
      false};
  return {.name = "reduce",
          .summary = "Shrink a failing build or a mismatch to a minimal graph",
          .examples =
              "Examples:\n"
              "  trtdyno reduce model.onnx -o small.onnx\n"
              "  trtdyno reduce model.onnx --check --precision fp16 --input x.npz -o small.onnx",
          .operand = "MODEL",
          .operand_help = "An ONNX file",
          .groups = {&own, &limit_options(), &shape_options(), &content_options(),
                     &rewrite_options(), &precision_options(), &calibration_options(),
                     &image_options(), &text_options(), &network_options(), &builder_options(),
                     &backend_options(), &worker_options(), &output_options()},
          .run = run_reduce,
          .add_files = [](const Settings& settings, runtime::FileUses& files) {
            if (!settings.output.empty())
              files.writes(inputs_beside(settings.output), "the inputs of -o",
                           runtime::FileKind::tensors);
          }};
}

}  // namespace trtdyno::cli
