#include "trtdyno/convert.hpp"

#include "core/fail.hpp"
#include "prepare/checks.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/lowering.hpp"
#include "prepare/prepare.hpp"

namespace trtdyno {

Converted convert(const Model& model, const Options& options) {
  const runtime::ModelData& data = runtime::data_of(model);
  if (!data.onnx) reject("{} is an engine; give the ONNX model", data.label());
  const Recipe& recipe = options.recipe;
  if (recipe.precision == "best")
    reject(
        "--precision best times the choices on a backend; run `trtdyno bench --precision best`, "
        "and convert to its choice");
  if (!recipe.calibration.data.empty() && !options.inputs.files.empty())
    reject("convert takes its samples from --calib, so --input would not be read; keep one");
  prepare::check_recipe(options, &*data.onnx);
  const Reporter reporter(options.observer);
  const Nanos start = now();
  if (!options.inputs.shapes.empty() || !options.inputs.dims.empty() || options.inputs.batch ||
      !options.inputs.values.empty()) {
    if (recipe.calibration.data.empty())
      prepare::plan_inputs(data.onnx->signature, options, Reporter());
  }
  const prepare::Lowering lowering(model, options, std::nullopt, reporter);
  if (const runtime::OptionValues rest = runtime::options_of(lowering.rest()); !rest.empty())
    reject(
        "convert cannot honour {}; give a --precision below fp32, and leave the builder's options "
        "to `build`",
        runtime::spell_options(rest));
  if (runtime::options_of(recipe).empty()) reject("convert: give --precision, such as fp16");
  const prepare::Lowered lowered = lowering.run();
  prepare::warn_of_precision(lowered.precision, reporter);
  const std::string name = prepare::name_for(data.path);
  Result result{.id = name,
                .name = name,
                .model = data.identity(),
                .precision = lowered.precision,
                .recipe = runtime::options_of(recipe),
                .wall_ms = {.build = ms_since(start)},
                .preprocessing = lowering.preprocessing()};
  reporter.add_to(result);
  return {lowered.model, result};
}

}  // namespace trtdyno
