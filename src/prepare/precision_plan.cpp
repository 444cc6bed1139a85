#include "prepare/precision_plan.hpp"

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "prepare/calibration.hpp"

namespace trtdyno::prepare {
namespace {

bool has_reduced_precision(const graph::OnnxModel& model) {
  const auto narrow = [](DType dtype) { return is_floating(dtype) && traits(dtype).bits < 32; };
  return model.quantised() || std::ranges::any_of(model.types, narrow);
}

bool asks_for_8_bits(const Recipe& recipe) { return contains(recipe.precision, "8"); }

bool goes_to_builder(const Options& options, const graph::OnnxModel* model,
                     const std::optional<runtime::Capabilities>& can) {
  const Recipe& recipe = options.recipe;
  const bool offered = can && can->has_precision_flags && !recipe.parse.strongly_typed;
  if (recipe.precision_method == "builder" && !offered)
    reject(
        "--precision-method builder needs TensorRT 8 or 10, without --strongly-typed; use graph");
  if (!recipe.precision_method.empty() || model == nullptr)
    return recipe.precision_method != "graph";
  if (!offered || recipe.convert_io) return false;
  if (!asks_for_8_bits(recipe) || model->quantised()) return true;
  return !contains(recipe.precision, "fp8") && (recipe.timing_only || options.backend.dla_core);
}

void set_type(std::optional<DType>& slot, DType dtype, const Recipe& recipe) {
  if (slot && slot != dtype)
    reject(
        "--precision {}: a rewritten graph has one 16-bit type and one 8-bit type at most; keep "
        "one, or use --precision-method builder",
        recipe.precision);
  slot = dtype;
}

graph::Target target_of(const Recipe& recipe, const std::optional<runtime::Capabilities>& can) {
  graph::Target target{.convert_io = recipe.convert_io, .pins = recipe.edits.layer_precisions};
  const Names parts = split(recipe.precision, "+");
  for (const std::string& part : parts) {
    if (part.empty() || part == "fp32") continue;
    const DType dtype = part == "fp8" ? DType::float8_e4m3 : parse_dtype(part);
    set_type(traits(dtype).bits == 16 ? target.half : target.narrow, dtype, recipe);
  }
  // A CPU gains nothing from FP16.
  if (target.narrow && !target.half && !holds(parts, "fp32") && (!can || can->gpu))
    target.half = DType::float16;
  target.only_pinned = !target.half;
  for (const auto& [name, dtype] : target.pins) {
    if (target.only_pinned && traits(dtype).bits == 16 && is_floating(dtype))
      set_type(target.half, dtype, recipe);
  }
  return target;
}

void require_ranges(const Recipe& recipe, bool needed) {
  if (needed && !has_calibration(recipe.calibration) && !recipe.timing_only) {
    reject(
        "--precision {}: the model has no Q/DQ nodes and there is no calibration, so its outputs "
        "would be wrong. Give --calib with real "
        "inputs, or add --timing-only for a model that is only good for timing",
        recipe.precision);
  }
  if (recipe.timing_only && (!needed || has_calibration(recipe.calibration)))
    reject(
        "--timing-only is for INT8 or FP8 with neither Q/DQ nodes nor calibration; leave it out");
  CalibrationOptions ranges_only = recipe.calibration;
  ranges_only.data.clear();
  if (!needed && ranges_only != CalibrationOptions{})
    reject(
        "--calib-cache and the other options of calibration are for quantising to INT8 or FP8; "
        "leave them out");
}

/// Release 8 takes Q/DQ only on FP32, and no opset past 17.
void fit_to_release(PrecisionPlan& plan, const runtime::Capabilities& can) {
  if (can.has_strong_typing) {
    plan.rest.parse.strongly_typed |= can.has_precision_flags;
    return;
  }
  if (!can.has_precision_flags) return;
  if (plan.target.half == DType::bfloat16 || plan.target.narrow == DType::float8_e4m3)
    reject("TensorRT 8 has neither BF16 nor FP8; use fp16 or int8");
  if (!plan.target.narrow || !plan.target.half) return;
  plan.rest.precision = "fp16";
  plan.target.half.reset();
  for (auto& [name, dtype] : plan.target.pins) {
    if (dtype == DType::float16) dtype = DType::float32;
  }
}

}  // namespace

void check_precision(const Recipe& recipe, const graph::OnnxModel* model) {
  if (!recipe.precision.empty() && recipe.precision != "best") {
    for (const std::string& part : split(recipe.precision, "+"))
      require_choice("--precision", part, {"fp32", "fp16", "bf16", "int8", "fp8"});
  }
  if (recipe.precision == "fp32" && model != nullptr && has_reduced_precision(*model))
    reject(
        "--precision fp32: the model itself computes in a lower precision; export it in FP32, or "
        "leave the option out");
  if (!recipe.precision_method.empty())
    require_choice("--precision-method", recipe.precision_method, {"graph", "builder"});
  const bool changes = (!recipe.precision.empty() && recipe.precision != "fp32") ||
                       !recipe.edits.layer_precisions.empty();
  if (!changes && (!recipe.precision_method.empty() || recipe.convert_io ||
                   recipe.calibration != CalibrationOptions{}))
    reject(
        "--precision-method, --convert-io and --calib apply with a --precision below fp32; add "
        "one, or leave them out");
  if (recipe.precision == "best" && (recipe.timing_only || !recipe.edits.layer_precisions.empty()))
    reject(
        "--precision best chooses by the outputs and for the whole model; leave out --timing-only "
        "and --layer-precision");
  check_calibration(recipe.calibration);
}

PrecisionPlan plan_precision(const Options& options, const graph::OnnxModel* model,
                             const std::optional<runtime::Capabilities>& can) {
  const Recipe& recipe = options.recipe;
  const bool quantises = asks_for_8_bits(recipe) && model != nullptr && !model->quantised();
  require_ranges(recipe, quantises);
  PrecisionPlan plan{.calibrates = quantises && !recipe.timing_only, .rest = recipe};
  plan.rest.precision_method.clear();
  if ((recipe.precision.empty() || recipe.precision == "fp32") &&
      recipe.edits.layer_precisions.empty())
    return plan;
  if (goes_to_builder(options, model, can)) {
    if (recipe.convert_io)
      reject("--convert-io rewrites the graph; use --precision-method graph, or --tensor-type");
    if (!quantises && !recipe.calibration.data.empty())
      reject(
          "--calib is not used by the builder's own {}; leave it out, or use --precision-method "
          "graph",
          recipe.precision);
    if (!recipe.precision.empty() && recipe.precision != "fp32") plan.method = "builder";
    return plan;
  }
  if (model == nullptr) reject("--precision-method graph needs an ONNX model");
  plan.method = "graph";
  plan.target = target_of(recipe, can);
  if (!quantises) plan.target.narrow.reset();
  plan.rest = {.parse = recipe.parse, .edits = recipe.edits, .builder = recipe.builder};
  plan.rest.edits.layer_precisions.clear();
  if (can) fit_to_release(plan, *can);
  if (can && !can->gpu && plan.target.half == DType::bfloat16)
    reject(
        "--precision bf16: ONNX Runtime has no BF16 kernels for a CPU; use fp16, or a GPU backend");
  if (recipe.convert_io && (!plan.target.half || plan.target.only_pinned))
    reject("--convert-io needs a graph in fp16 or bf16; leave it out");
  graph::check_pins(*model, plan.target);
  return plan;
}

}  // namespace trtdyno::prepare
