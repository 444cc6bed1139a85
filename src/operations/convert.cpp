
#include "trtdyno/convert.hpp"

#include "core/clock.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "data/shape_grammar.hpp"
#include "prepare/aim.hpp"
#include "prepare/checks.hpp"
#include "prepare/free_batch.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/lowering.hpp"
#include "prepare/outcome.hpp"
#include "prepare/real_inputs.hpp"
#include "prepare/rewrite_check.hpp"
#include "prepare/runners.hpp"
#include "runtime/model_data.hpp"
#include "runtime/recipe_options.hpp"

namespace trtdyno {
namespace {

/// False only where the model loads and these inputs do not go through it.
bool may_run(const Model& model, const Options& options, const Reporter& reporter) {
  prepare::Calibrator calibrator(model, options, reporter.quiet());
  try {
    tasks::Recorder outputs;
    tasks::run_batches(calibrator.batches(), {{calibrator.open_source(), &outputs}},
                       "trying shapes", reporter);
  } catch (const prepare::CannotLoad&) {
    return true;
  } catch (const InputError&) {
    return false;
  }
  return true;
}

/// Shapes for the dimensions that have no default. Asks for them if no usual size runs.
void choose_shapes(const Model& model, Options& options, const Reporter& reporter) {
  const Signature& signature = runtime::onnx_of(model).signature;
  try {
    prepare::plan_inputs(signature, options, Reporter());
  } catch (const data::MissingShapes& missing) {
    if (!options.recipe.check || options.recipe.timing_only) return;
    for (const std::int64_t size : {0, 256, 64, 640, 16000, 8}) {
      Options tried = options;
      Names chosen;
      for (const auto& [name, shape] : missing.example(size)) {
        tried.inputs.shapes[name] = shape;
        chosen.push_back(data::spell_name(name) + ":" + format_shape(shape));
      }
      const auto is_huge = [](const auto& entry) {
        return element_count(entry.second) > 1U << 24U;
      };
      if (std::ranges::any_of(tried.inputs.shapes, is_huge) || !may_run(model, tried, reporter))
        continue;
      reporter.note(
          "shapes-for-check",
          "the model leaves sizes free: checking it on {shapes} (set them with --shape)",
          fmt::arg("shapes", printable(chosen.front()) + (chosen.size() > 1 ? " and so on" : "")));
      options = std::move(tried);
      return;
    }
    throw;
  } catch (const InputError&) {
    // A model that takes no tensors cannot be checked, which the result will say.
    const auto is_tensor = [](const Port& port) { return port.unsupported_type.empty(); };
    if (std::ranges::all_of(signature.inputs, is_tensor) &&
        std::ranges::all_of(signature.outputs, is_tensor))
      throw;
  }
}

}  // namespace

Converted convert(const Model& source, const Options& given) {
  const Reporter reporter(given.observer);
  const Nanos start = now();
  const Model model = prepare::with_batch_freed(source, given, reporter);
  const runtime::ModelData& data = runtime::data_of(model);
  if (!data.onnx) reject("{} is an engine; give the ONNX model", data.label());
  if (given.recipe.precision == "best")
    reject(
        "--precision best times the choices on a backend; run `trtdyno bench --precision best`, "
        "and convert to its choice");
  auto [options, preprocessing] =
      prepare::read_real_inputs(model, data.onnx->signature, given, reporter);
  const Recipe& recipe = options.recipe;
  prepare::check_recipe(options, &*data.onnx);
  if (runtime::options_of(recipe).empty())
    reject("convert: give --precision, such as fp16, or --rewrite");
  rewrite::Aim aim = prepare::aim_for_file(model, options);
  if (recipe.calibration.data.empty()) choose_shapes(model, options, reporter);
  const prepare::Lowering lowering(
      std::make_shared<prepare::Calibrator>(model, options, reporter, std::move(aim)), options,
      std::nullopt, reporter, prepare::Use::deliver);
  if (const runtime::OptionValues rest = runtime::options_of(lowering.rest()); !rest.empty())
    reject(
        "convert cannot honour {}; give a --precision below fp32, and leave the builder's options "
        "to `build`",
        runtime::spell_options(rest));
  if (!given.inputs.files.empty() && lowering.calibrator()->samples().replace_given())
    reject("convert takes its samples from --calib, so --input would not be read; keep one");
  prepare::Lowered lowered = lowering.run();
  if (!lowered.precision.conversion)
    lowered.model = runtime::model_of(runtime::with_provenance(
        *runtime::onnx_of(lowered.model).graph,
        prepare::provenance_of(model, lowered.precision, lowering.preprocessing(),
                               lowered.rewrites)));
  prepare::warn_of_rewrites(lowered.rewrites, reporter);
  prepare::warn_of_precision(lowered.precision, reporter);
  Result result = prepare::result_of(model, recipe, lowered.precision);
  result.rewrites = lowered.rewrites;
  result.wall_ms.build = ms_since(start);
  result.preprocessing = preprocessing ? preprocessing : lowering.preprocessing();
  reporter.add_to(result);
  return {lowered.model, result};
}

}  // namespace trtdyno
