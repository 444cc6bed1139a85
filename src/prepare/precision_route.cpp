#include "prepare/precision_route.hpp"

#include "core/fail.hpp"
#include "rewrite/target.hpp"

namespace trtdyno::prepare {
namespace {

using precision::find_format;
using precision::NumberFormat;

bool goes_to_builder(const Options& options, const graph::OnnxModel* model,
                     const std::optional<runtime::Capabilities>& can) {
  const Recipe& recipe = options.recipe;
  const bool offered = can && can->has_precision_flags && !recipe.parse.strongly_typed;
  if (recipe.precision_method == "builder" && !offered)
    reject(
        "--precision-method builder needs TensorRT 8 or 10, without --strongly-typed; use graph");
  if (holds(precision::parse_formats(recipe.precision), find_format(DType::int4))) {
    if (recipe.precision_method == "builder" || (model != nullptr && model->quantised()))
      reject(
          "--precision int4 rewrites the weights of a graph that has no Q/DQ; give the model in "
          "floating point, without --precision-method builder");
    return false;
  }
  if (!recipe.precision_method.empty() || model == nullptr)
    return recipe.precision_method != "graph";
  const bool own_types_bind = model->quantised() && (model->types.contains(DType::int4) ||
                                                     model->types.contains(DType::float8_e4m3));
  if (!offered || recipe.convert_io || (own_types_bind && can->has_strong_typing)) return false;
  if (!precision::is_quantised(recipe.precision) || model->quantised()) return true;
  // A builder takes ranges for INT8 alone.
  return !holds(precision::parse_formats(recipe.precision), find_format(DType::float8_e4m3)) &&
         (recipe.timing_only || options.backend.dla_core);
}

void set_format(const NumberFormat*& slot, const NumberFormat* format, const Recipe& recipe) {
  if (slot != nullptr && slot != format)
    reject(
        "--precision {}: a rewritten graph has one 16-bit type and one narrower type at most; keep "
        "one, or use --precision-method builder",
        recipe.precision);
  slot = format;
}

precision::Request request_of(const Recipe& recipe,
                              const std::optional<runtime::Capabilities>& can) {
  precision::Request request{.convert_io = recipe.convert_io,
                             .pins = recipe.edits.layer_precisions};
  const auto formats = precision::parse_formats(recipe.precision);
  for (const NumberFormat* format : formats) {
    if (format->is_half()) set_format(request.half, format, recipe);
    if (format->is_quantised() || format->is_in_blocks())
      set_format(request.quantised, format, recipe);
  }
  // A CPU gains nothing from FP16.
  if (request.quantised != nullptr && request.half == nullptr &&
      !holds(formats, find_format(DType::float32)) && (!can || can->gpu))
    request.half = find_format(DType::float16);
  request.only_pinned = request.half == nullptr;
  for (const auto& [name, dtype] : request.pins) {
    const NumberFormat* const format = find_format(dtype);
    if (request.only_pinned && format != nullptr && format->is_half())
      set_format(request.half, format, recipe);
  }
  return request;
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
  ranges_only.samples.reset();
  if (!needed && ranges_only != CalibrationOptions{})
    reject(
        "--calib-cache, --calib-method and --calib-percentile are for quantising to INT8 or FP8; "
        "leave them out");
}

void require_in_release_8(const precision::Request& request) {
  for (const NumberFormat* format : {request.half, request.quantised}) {
    if (format != nullptr && format->needs_strong_typing)
      reject("TensorRT 8 has no BF16, FP8 or INT4; use fp16 or int8");
  }
}

void leave_half_to_builder(precision::Request& request) {
  request.half = nullptr;
  for (auto& [name, dtype] : request.pins) {
    if (dtype == DType::float16) dtype = DType::float32;
  }
}

/// A file cannot carry the builder's flag that puts the rest in FP16.
void fit_to_target(precision::Request& request, const Recipe& recipe) {
  if (recipe.target.empty() || rewrite::Target(recipe.target).has(rewrite::Feature::strong_typing))
    return;
  require_in_release_8(request);
  if (request.quantised == nullptr || request.half == nullptr) return;
  if (holds(precision::parse_formats(recipe.precision), request.half) || request.only_pinned)
    reject(
        "TensorRT 8 takes Q/DQ only on FP32; convert with --precision int8 and no FP16, and build "
        "the file with --precision fp16");
  leave_half_to_builder(request);
}

/// Release 8 takes Q/DQ only on FP32, and no opset past 17.
void fit_to_release(PrecisionRoute& route, const runtime::Capabilities& can) {
  if (can.has_strong_typing) {
    route.rest.parse.strongly_typed |= can.has_precision_flags;
    return;
  }
  if (!can.has_precision_flags) return;
  require_in_release_8(route.request);
  route.builder_half = route.request.half;
  if (route.request.quantised == nullptr || route.request.half == nullptr) return;
  route.rest.precision = "fp16";
  leave_half_to_builder(route.request);
}

/// Without what is done before any backend gets the model.
Recipe left_for_backend(const Recipe& recipe, const std::optional<runtime::Capabilities>& can) {
  Recipe rest = recipe;
  rest.precision_method.clear();
  rest.check = true;
  rest.rewrite.clear();
  if (!can) rest.target.clear();
  if (!recipe.rewrite.empty() || !recipe.target.empty()) rest.calibration = {};
  if (can && !can->builds_plans) rest.edits.mark_outputs = rest.edits.exclude_outputs = {};
  return rest;
}

}  // namespace

bool offers(const runtime::Capabilities& can, const NumberFormat& format) {
  if (format.needs_strong_typing && !(can.builds_plans && can.has_strong_typing)) return false;
  return can.compute_capability >= format.compute_capability && (can.gpu || !format.is_half());
}

PrecisionRoute route_precision(const Options& options, const graph::OnnxModel* model,
                               const std::optional<runtime::Capabilities>& can) {
  const Recipe& recipe = options.recipe;
  const bool quantises =
      precision::is_quantised(recipe.precision) && model != nullptr && !model->quantised();
  require_ranges(recipe, quantises);
  PrecisionRoute route{.calibrates = quantises && !recipe.timing_only,
                       .rest = left_for_backend(recipe, can)};
  if ((recipe.precision.empty() || recipe.precision == "fp32") &&
      recipe.edits.layer_precisions.empty())
    return route;
  if (goes_to_builder(options, model, can)) {
    if (recipe.convert_io)
      reject("--convert-io rewrites the graph; use --precision-method graph, or --tensor-type");
    // FP16 has the narrower range, so its rules serve both.
    for (const NumberFormat* format : precision::parse_formats(recipe.precision)) {
      if (model != nullptr && format->is_half() &&
          route.builder_half != find_format(DType::float16))
        route.builder_half = format;
    }
    if (!recipe.precision.empty() && recipe.precision != "fp32") route.method = "builder";
    return route;
  }
  if (model == nullptr) reject("--precision-method graph needs an ONNX model");
  route.method = "graph";
  route.request = request_of(recipe, can);
  if (model->quantised()) route.request.quantised = nullptr;
  route.rest = {.parse = recipe.parse, .edits = route.rest.edits, .builder = recipe.builder};
  route.rest.edits.layer_precisions.clear();
  can ? fit_to_release(route, *can) : fit_to_target(route.request, recipe);
  if (recipe.convert_io && (route.request.half == nullptr || route.request.only_pinned))
    reject("--convert-io needs a graph in fp16 or bf16; leave it out");
  precision::check_pins(*model->graph, route.request);
  return route;
}

}  // namespace trtdyno::prepare
