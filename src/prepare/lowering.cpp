#include "prepare/lowering.hpp"

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "precision/calibration_file.hpp"
#include "prepare/runners.hpp"
#include "rewrite/passes.hpp"
#include "tasks/output_error.hpp"

namespace trtdyno::prepare {
namespace {

/// Rescaling changes the values inside the model, which nobody else may then see or have ranges
/// for.
bool may_equalise(const Recipe& recipe, const precision::NumberFormat& format) {
  const NetworkEdits& edits = recipe.edits;
  const bool shows_values =
      !edits.mark_outputs.empty() || !edits.debug_tensors.empty() || edits.debug_unfused;
  const fs::path& cache = recipe.calibration.cache;
  return format.dtype == DType::int8 && !shows_values &&
         (cache.empty() || precision::is_own_format(cache));
}

/// What is to be quantised, or is in the other 16-bit type, goes back to FP32 first.
bool starts_from_fp32(const graph::OnnxModel& model, const precision::Request& request) {
  const auto is_other_half = [&](const precision::NumberFormat& format) {
    return format.is_half() && &format != request.half && model.types.contains(format.dtype);
  };
  return request.quantised != nullptr ||
         (!request.only_pinned && std::ranges::any_of(precision::number_formats(), is_other_half));
}

}  // namespace

Lowering::Lowering(const Model& model, const Options& options,
                   const std::optional<runtime::Capabilities>& can, const Reporter& reporter)
    : Lowering(std::make_shared<Calibrator>(model, options, reporter), options, can, reporter) {}

Lowering::Lowering(std::shared_ptr<Calibrator> calibrator, const Options& options,
                   const std::optional<runtime::Capabilities>& can, Reporter reporter)
    : calibrator_(std::move(calibrator)),
      recipe_(options.recipe),
      reporter_(std::move(reporter)),
      route_(route_precision(options, &runtime::onnx_of(calibrator_->model()), can)) {
  if (uses_samples()) calibrator_->samples();
  if (route_.method != "graph") return;
  const bool halves = route_.request.half != nullptr;
  if (precision::is_quantised(recipe_.precision) && route_.request.quantised == nullptr)
    reporter_.note("own-qdq", "the model has its own Q/DQ nodes, which are left as they are");
  if (halves && can && !can->gpu)
    reporter_.warn("fp16-on-cpu",
                   "ONNX Runtime computes most of FP16 in FP32 on a CPU, so neither the speed nor "
                   "the accuracy is a GPU's");
  if (can && can->has_precision_flags && !can->has_strong_typing &&
      (halves || !route_.rest.precision.empty()))
    reporter_.note("weak-typing",
                   "TensorRT 8 may run in FP16 what the graph keeps in FP32; `trtdyno check` shows "
                   "whether that matters");
}

std::optional<Preprocessing> Lowering::preprocessing() const {
  return uses_samples() ? calibrator_->samples().preprocessing() : std::nullopt;
}

std::string Lowering::fingerprint() const {
  if (!uses_samples()) return "";
  const CalibrationOptions& calibration = recipe_.calibration;
  // With data, trtdyno's own cache is only a record of what the data give.
  const bool cache_decides = path_exists(calibration.cache) &&
                             (calibration.data.empty() ||
                              precision::read_calibration(calibration.cache).data_hash.empty());
  return calibrator_->samples().hash(route_.calibrates ? calibration_samples(calibration)
                                                       : kSamplesToLookAt) +
         (cache_decides ? content_hash({read_file(calibration.cache).view()}) : "");
}

PlannedGraph Lowering::plan() const {
  if (route_.method != "graph") return {};
  const precision::Request& request = route_.request;
  const graph::Graph& start =
      calibrator_->graph(starts_from_fp32(runtime::onnx_of(calibrator_->model()), request));
  precision::check_pins(start, request);
  const auto graph = std::make_shared<const graph::Graph>(precision::raise_for(start, request));

  const precision::Statistics none;
  const precision::Statistics& statistics =
      request.half != nullptr ? calibrator_->sample_run().statistics : none;
  precision::Calibration calibration;
  if (route_.calibrates) {
    calibration = calibrator_->calibration(
        {.format = request.quantised, .equalises = may_equalise(recipe_, *request.quantised)});
  } else if (recipe_.timing_only) {
    for (const std::string& value : precision::values_to_calibrate(*graph))
      calibration.ranges[value] = precision::kInventedRange;
  }
  return {graph, precision::make_plan(*graph, request, statistics, calibration), calibration.method,
          calibration.samples};
}

Lowered Lowering::apply(const PlannedGraph& planned) const {
  Lowered lowered{calibrator_->model(), {recipe_.precision, route_.method, recipe_.timing_only}};
  if (!planned.graph) return lowered;
  auto [graph, report] = precision::apply_plan(*planned.graph, planned.plan);
  report.calibration_method = planned.calibration_method;
  report.calibration_samples = planned.calibration_samples;
  lowered.model = runtime::model_of(std::move(graph));
  lowered.precision.conversion = std::move(report);
  return lowered;
}

Lowered Lowering::run() const {
  if (uses_samples()) reporter_.progress({"converting"});
  Lowered lowered = apply(plan());
  if (route_.method == "builder" && route_.calibrates) {
    lowered.ranges =
        calibrator_->calibration({precision::find_format(DType::int8), true, false}).ranges;
  }
  // Noise says nothing of ranges that were made for real inputs.
  if (auto& report = lowered.precision.conversion;
      report && (route_.request.quantised == nullptr ||
                 (calibrator_->samples().are_real() && !recipe_.timing_only)))
    check_outputs(lowered.model, *report);
  return lowered;
}

void Lowering::check_outputs(const Model& converted, Conversion& report) const {
  const SampleRun& run = calibrator_->sample_run();
  if (run.batches.empty()) return;
  const graph::OnnxModel& onnx = runtime::onnx_of(converted);
  tasks::OutputError error(run.outputs);
  try {
    tasks::run_batches(data::source_of(run.batches, reporter_),
                       {{cpu_runner(rewrite::emulate_half(*onnx.graph), {}, reporter_), &error}},
                       "checking the outputs", reporter_);
  } catch (const InputError& failure) {
    runtime::data_of(calibrator_->model()).require_weights_unchanged();
    reporter_.warn("conversion-unchecked", "the converted model's outputs are not checked: {cause}",
                   fmt::arg("cause", failure.what()));
    return;
  }
  report.passed = true;
  for (const Difference& found : error.differences(tasks::limits_for(
           std::max(precision::Arithmetic::fp16, precision::arithmetic_in(onnx))))) {
    if (tasks::is_mismatch(found)) report.passed = false;
    report.relative_error = std::max(report.relative_error, found.relative_error);
    if (found.cosine) report.cosine = std::min(report.cosine.value_or(1), *found.cosine);
  }
}

void warn_of_precision(const Precision& precision, const Reporter& reporter) {
  if (precision.timing_only)
    reporter.warn("timing-only",
                  "this is a timing-only model: its 8-bit ranges are invented, so its outputs are "
                  "meaningless");
  if (precision.conversion && precision.conversion->passed == false)
    reporter.warn(
        "conversion-mismatch",
        "the converted model's outputs do not match FP32's on the sample inputs; `trtdyno check "
        "--find-layer` finds where, and --layer-precision pins it");
}

}  // namespace trtdyno::prepare
