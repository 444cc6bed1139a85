#include "prepare/lowering.hpp"

#include "accuracy/difference.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "graph/precision/invented_range.hpp"
#include "graph/probing.hpp"
#include "prepare/calibration.hpp"
#include "prepare/sample_run.hpp"

namespace trtdyno::prepare {
namespace {

/// Rescaling changes the values inside the model, which nobody else may then see or have ranges
/// for.
bool may_equalise(const Recipe& recipe, const graph::Target& target) {
  const NetworkEdits& edits = recipe.edits;
  const bool shows_values =
      !edits.mark_outputs.empty() || !edits.debug_tensors.empty() || edits.debug_unfused;
  const fs::path& cache = recipe.calibration.cache;
  return target.narrow == DType::int8 && !shows_values &&
         (cache.empty() || accuracy::is_own_format(cache));
}

void check_outputs(const Model& converted, const SampleRun& run, Conversion& report,
                   const Reporter& reporter) {
  std::vector<TensorMap> outputs;
  try {
    const Engine engine =
        load_on_cpu(runtime::model_of(graph::emulate_half(onnx_of(converted))), reporter);
    Inferencer inferencer(engine);
    for (const TensorMap& inputs : run.inputs)
      outputs.push_back(inferencer.run(typed_for(engine, inputs)));
  } catch (const InputError& error) {
    reporter.warn(fmt::format("the converted model's outputs are not checked: {}", error.what()));
    return;
  }
  const accuracy::Limits limits = accuracy::limits_for(
      std::max(accuracy::Arithmetic::fp16, accuracy::arithmetic_in(onnx_of(converted))));
  report.passed = true;
  for (const std::string& name : keys_of(run.outputs.front())) {
    for (const Difference& found : accuracy::compare_tensor(name, outputs, run.outputs, limits)) {
      if (accuracy::is_mismatch(found)) report.passed = false;
      report.relative_error = std::max(report.relative_error, found.relative_error);
      if (found.cosine) report.cosine = std::min(report.cosine.value_or(1), *found.cosine);
    }
  }
}

}  // namespace

Lowering::Lowering(Model model, Options options, const std::optional<runtime::Capabilities>& can,
                   Reporter reporter)
    : model_(std::move(model)),
      options_(std::move(options)),
      reporter_(std::move(reporter)),
      plan_(plan_precision(options_, &onnx_of(model_), can)) {
  if (plan_.method == "graph" || plan_.calibrates)
    samples_ = std::make_shared<Samples>(model_, options_, reporter_);
  if (plan_.method == "graph" && contains(options_.recipe.precision, "8") && !plan_.target.narrow)
    reporter_.note("the model has its own Q/DQ nodes, which are left as they are");
  if (plan_.target.half && can && !can->gpu)
    reporter_.warn(
        "ONNX Runtime computes most of FP16 in FP32 on a CPU, so neither the speed nor the "
        "accuracy is a GPU's");
  if (plan_.method == "graph" && can && can->has_precision_flags && !can->has_strong_typing &&
      (plan_.target.half || !plan_.rest.precision.empty()))
    reporter_.note(
        "TensorRT 8 may run in FP16 what the graph keeps in FP32; `trtdyno check` shows whether "
        "that matters");
}

std::string Lowering::fingerprint() const {
  if (!samples_) return "";
  const CalibrationOptions& calibration = options_.recipe.calibration;
  // With data, trtdyno's own cache is only a record of what the data give.
  const bool cache_decides =
      path_exists(calibration.cache) &&
      (calibration.data.empty() || accuracy::read_calibration(calibration.cache).data_hash.empty());
  return samples_->hash(plan_.calibrates ? calibration_samples(calibration) : kSamplesToLookAt) +
         (cache_decides ? content_hash({read_file(calibration.cache).view()}) : "");
}

Lowered Lowering::run() const {
  const Recipe& recipe = options_.recipe;
  Lowered lowered{model_, {recipe.precision, plan_.method, recipe.timing_only}};
  if (!samples_) return lowered;
  reporter_.progress({"converting"});
  const Model start = starting_point(model_, plan_);
  graph::Target target = plan_.target;
  CalibrationRequest request{start, runtime::data_of(model_).identity().hash, recipe.calibration,
                             target.narrow.value_or(DType::int8), plan_.method == "builder"};
  if (plan_.method == "builder") {
    lowered.ranges = calibrate(request, *samples_, reporter_).ranges;
    return lowered;
  }
  const SampleRun run = look_at(start, *samples_, target, reporter_);
  if (plan_.calibrates && may_equalise(recipe, target))
    request.divisors = graph::choose_divisors(onnx_of(start), target.observed);
  const accuracy::Calibration calibration =
      plan_.calibrates ? calibrate(request, *samples_, reporter_) : accuracy::Calibration{};
  target.divisors = calibration.divisors;
  target.ranges = calibration.ranges;
  if (recipe.timing_only) target.invented_range = graph::kInventedRange;
  graph::Converted converted = graph::convert(onnx_of(start), target);
  lowered.model = runtime::model_of(converted.model);
  converted.report.calibration_method = calibration.method;
  converted.report.calibration_samples = calibration.samples;
  // Noise says nothing of ranges that were made for real inputs.
  if (!run.inputs.empty() && (!target.narrow || (samples_->are_real() && !recipe.timing_only)))
    check_outputs(lowered.model, run, converted.report, reporter_);
  lowered.precision.conversion = std::move(converted.report);
  return lowered;
}

void warn_of_precision(const Precision& precision, const Reporter& reporter) {
  if (precision.timing_only)
    reporter.warn(
        "this is a timing-only model: its 8-bit ranges are invented, so its outputs are "
        "meaningless");
  if (precision.conversion && precision.conversion->passed == false)
    reporter.warn(
        "the converted model's outputs do not match FP32's on the sample inputs; `trtdyno check "
        "--find-layer` finds where, and --layer-precision pins it");
}

}  // namespace trtdyno::prepare
