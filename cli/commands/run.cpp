#include <cmath>

#include "command.hpp"
#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "core/units.hpp"
#include "data/images/output_image.hpp"
#include "data/tensor_files.hpp"
#include "operations/timed_engine.hpp"
#include "prepare/feeding.hpp"
#include "prepare/prepare.hpp"
#include "prepare/real_inputs.hpp"
#include "report/result_text.hpp"
#include "report/table.hpp"
#include "result/document.hpp"

namespace trtdyno::cli {
namespace {

constexpr std::size_t kSeveral = 2;

struct Iterations {
  std::vector<TensorMap> inputs;
  std::vector<TensorMap> outputs;
  std::vector<TensorMap> debug;
};

void check_files(const Settings& settings, const Signature& signature, std::size_t iterations) {
  const auto check = [&](const fs::path& path, std::size_t tensors) {
    if (!path.empty()) data::check_tensor_file(path, tensors, iterations);
  };
  const NetworkEdits& edits = settings.options.recipe.edits;
  const bool edited = !edits.mark_outputs.empty() || !edits.exclude_outputs.empty();
  if (!data::can_encode_image(settings.output)) {
    check(settings.output, edited ? 1 : signature.outputs.size());
  } else if (iterations != 1 || (!edited && signature.outputs.size() != 1)) {
    reject("{} holds one image, and there are {} and {}; give one image, or use a .json file",
           quote(settings.output.string()), plural(signature.outputs.size(), "output"),
           plural(iterations, "iteration"));
  }
  check(settings.saved_inputs, signature.inputs.size());
  check(settings.debug_output, kSeveral);
}

Iterations infer(const prepare::Prepared& prepared, bool debug, const Reporter& reporter) {
  Inferencer inferencer(prepared.engine, {.debug_tensors = debug});
  Iterations all;
  for (std::size_t index = 0; prepared.inputs && index < prepared.inputs->iterations(); ++index) {
    reporter.throw_if_cancelled();
    TensorMap returned = inferencer.run(all.inputs.emplace_back(prepared.make_inputs(index)));
    TensorMap& outputs = all.outputs.emplace_back();
    for (const TensorInfo& output : prepared.engine.outputs())
      outputs.insert(returned.extract(output.name));
    all.debug.push_back(std::move(returned));
  }
  return all;
}

std::string describe_values(const Tensor& tensor) {
  double least = INFINITY;
  double most = -least;
  std::size_t not_finite = 0;
  for (std::size_t index = 0; index < tensor.size(); ++index) {
    const double value = tensor.get(index);
    not_finite += std::isfinite(value) ? 0U : 1U;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  if (tensor.size() == 0) return "empty";
  return fmt::format("{:.6g} to {:.6g}{}", least, most,
                     not_finite > 0 ? fmt::format(", {} NaN or infinite", not_finite) : "");
}

void publish(const Call& call, const Engine& engine, const Iterations& all,
             const Reporter& reporter) {
  Result result = prepare::data_of(engine).origin;
  result.id = result.name;
  result.inputs = operations::infos_of(engine.inputs(), all.inputs.front());
  reporter.add_to(result);
  const std::vector<TensorInfo>& outputs = result.outputs =
      operations::infos_of(engine.outputs(), all.outputs.front());
  report::Table table;
  for (const TensorInfo& output : outputs) {
    table.add({output.name, format_type(output.dtype, output.shape),
               describe_values(all.outputs.front().at(output.name))});
  }
  Json document = result::make_document("run", {result});
  document["results"][0]["iterations"] = all.outputs.size();
  const std::string which =
      all.outputs.size() > 1 ? fmt::format(", the first of {} iterations", all.outputs.size()) : "";
  call.publish(fmt::format("{} on {}{}\n{}", printable(result.name),
                           report::describe_backend(result.backend), which, table.to_text()),
               std::move(document));
}

/// For an output that is to be an image, the input keeps its size unless anything says otherwise.
Options options_to_run(const Settings& settings, const Model& model) {
  Options options = settings.options;
  if (!data::can_encode_image(settings.output)) return options;
  if (!prepare::has_sets_to_read(options.inputs))
    reject(
        "an image as the output takes its values' range from an image as the input; give --input "
        "with one");
  if (options.images.preprocess.empty() && !data::stated_preprocessing(prepare::hints_of(model)))
    options.images.preprocess = "own-size";
  return options;
}

void write_outputs(const fs::path& path, const Iterations& all, const Engine& engine) {
  if (!data::can_encode_image(path)) {
    data::write_tensor_file(path, all.outputs, data::TensorRole::outputs);
    return;
  }
  const auto& how = prepare::data_of(engine).origin.preprocessing;
  if (!how || all.outputs.front().size() != 1)
    reject("{} needs a model from one image to one image", quote(path.string()));
  const std::optional<data::Image> image =
      data::image_in(all.outputs.front().begin()->second, 0, *how);
  if (!image) reject("the output holds NaN, which is no pixel; write it to a .npy file");
  write_atomically(path, data::encode_image(*image, path));
}

ExitStatus run_run(const Call& call) {
  const Settings& settings = call.settings;
  const Model model = call.model(call.operand());
  const NetworkEdits& edits = settings.options.recipe.edits;
  const bool debug = !settings.debug_output.empty();
  if (const bool marked = !edits.debug_tensors.empty() || edits.debug_unfused;
      !model.is_engine() && marked != debug) {
    reject("--dump-debug FILE goes with --debug-tensor or --debug-unfused; give both");
  }

  const Reporter reporter(settings.options.observer);
  const prepare::Intent intent{.runs_inputs = true,
                               .check_inputs = [&](const data::InputPlan& inputs) {
                                 check_files(settings, inputs.signature(), inputs.iterations());
                               }};
  const prepare::Prepared prepared =
      prepare::prepare(model, options_to_run(settings, model), intent, reporter);
  const Iterations all = infer(prepared, debug, reporter);

  if (!settings.output.empty()) write_outputs(settings.output, all, prepared.engine);
  if (!settings.saved_inputs.empty())
    data::write_tensor_file(settings.saved_inputs, all.inputs, data::TensorRole::inputs);
  if (debug && all.debug.front().empty())
    reject("the engine gave no debug tensors; build it with --debug-tensor or --debug-unfused");
  if (debug) data::write_tensor_file(settings.debug_output, all.debug, data::TensorRole::outputs);
  publish(call, prepared.engine, all, reporter);
  return kDone;
}

}  // namespace

Command run_command() {
  static const OptionGroup own{
      "Tensor files (.npy, .npz or Polygraphy .json)",
      {
          output_option("output", "Write the outputs; an image too as .png, .jpg, .bmp or .tif",
                        runtime::FileKind::tensors, &Settings::output, 'o'),
          output_option("save-inputs", "Write the inputs, generated ones too",
                        runtime::FileKind::tensors, &Settings::saved_inputs),
          output_option("dump-debug", "Write the engine's debug tensors",
                        runtime::FileKind::tensors, &Settings::debug_output),
      },
      false};
  return {
      .name = "run",
      .summary = "Run a model for its outputs",
      .examples =
          "Examples:\n"
          "  trtdyno run model.onnx --input images=batch.npy -o outputs.npz\n"
          "  trtdyno run model.engine --input inputs.json -o outputs.json",
      .operand = "MODEL",
      .operand_help = "An ONNX file or a TensorRT engine",
      .groups = {&own, &content_options(), &shape_options(), &output_options(), &backend_options(),
                 &rewrite_options(), &precision_options(), &calibration_options(), &image_options(),
                 &text_options(), &network_options(), &builder_options(), &load_options()},
      .run = run_run};
}

}  // namespace trtdyno::cli
