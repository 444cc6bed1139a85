#include "prepare/prepare.hpp"

#include "backends/selection.hpp"
#include "core/fail.hpp"
#include "prepare/aim.hpp"
#include "prepare/best.hpp"
#include "prepare/build_plan.hpp"
#include "prepare/checks.hpp"
#include "prepare/decoding.hpp"
#include "prepare/feeding.hpp"
#include "prepare/free_batch.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/load.hpp"
#include "prepare/outcome.hpp"
#include "prepare/real_inputs.hpp"
#include "prepare/rewrite_check.hpp"

namespace trtdyno::prepare {
namespace {

std::shared_ptr<EngineData> start(const runtime::ModelData& model, const Options& options,
                                  const Intent& intent, const Reporter& reporter) {
  reporter.progress({"starting the backend"});
  auto backend = backends::open_backend(options, backends::Purpose::run, &model, reporter);
  if (intent.check_backend) intent.check_backend(*backend);
  return start_loading(std::move(backend), model, reporter);
}

Options without_blanks(Options options, const Names& blank_inputs) {
  for (const std::string& name : blank_inputs) options.inputs.tensors.erase(name);
  return options;
}

data::InputPlan checked(data::InputPlan plan, const Intent& intent) {
  if (intent.runs_inputs) plan.check_contents();
  if (intent.check_inputs) intent.check_inputs(plan);
  return plan;
}

bool differ_in_inputs(const Signature& a, const Signature& b) {
  const auto same = [&](const Port& input) {
    const Port* const other = find_named(b.inputs, input.name);
    return other != nullptr && other->use.sets_shapes == input.use.sets_shapes;
  };
  return !std::ranges::all_of(a.inputs, same);
}

Prepared prepare_onnx(const Model& model, const graph::OnnxModel& onnx, Options options,
                      const Intent& intent, const Reporter& reporter) {
  const RealInputs real = read_real_inputs(model, onnx.signature, std::move(options), reporter);
  options = real.options;
  check_recipe(options, &onnx);
  std::optional<data::InputPlan> inputs;
  if (intent.runs_inputs) inputs = checked(plan_inputs(onnx.signature, options, reporter), intent);
  const auto data = start(runtime::data_of(model), options, intent, reporter);
  const bool builds_plans = data->backend->capabilities().builds_plans;
  if (builds_plans && intent.profile && options.recipe.builder.profiles.empty())
    options.recipe.builder.profiles = {*intent.profile};
  if (const auto steps = decoder_profile(onnx.signature, options);
      steps && builds_plans && options.recipe.builder.profiles.empty()) {
    options.recipe.builder.profiles = {*steps};
    inputs.reset();
  }
  if (builds_plans && !inputs) inputs = plan_inputs(onnx.signature, options, reporter);
  const std::vector<Profile> profiles =
      builds_plans ? plan_inputs(onnx.signature, options, Reporter()).profiles()
                   : std::vector<Profile>();
  auto calibrator =
      std::make_shared<Calibrator>(model, without_blanks(options, intent.blank_inputs), reporter,
                                   aim_for(model, options, *data->backend, profiles));
  const bool best = options.recipe.precision == "best";
  if (best) options = choose_best(calibrator, options, reporter);
  const Lowering lowering = lower_for(*data->backend, calibrator, options, reporter, intent.use);
  load_onnx(data, model, options, lowering, inputs ? &*inputs : nullptr);

  if (const Signature merged = reconcile(onnx.signature, data->signature);
      builds_plans && differ_in_inputs(merged, onnx.signature))
    inputs = checked(plan_inputs(merged, options, reporter), intent);
  if (Precision& precision = data->origin.precision; best) {
    precision.chosen = std::exchange(precision.requested, "best");
    if (precision.chosen.empty()) precision.chosen = "none";
  }
  data->origin.preprocessing = real.preprocessing;
  data->inputs = std::move(options.inputs);
  return {detail::Access::wrap<Engine>(data), std::move(inputs),
          intent.use == Use::judge ? calibrator : nullptr};
}

Prepared prepare_plan(const Model& model, const Options& options, const Intent& intent,
                      const Reporter& reporter) {
  const runtime::ModelData& plan = runtime::data_of(model);
  require_no_recipe(options, plan.label());
  check_recipe(has_sets_to_read(options.inputs) ? without_data_options(options) : options, nullptr);
  if (!plan.manifest_problem.empty())
    reporter.warn("manifest-ignored", "{cause}", fmt::arg("cause", plan.manifest_problem));
  const auto data = start(plan, options, intent, reporter);
  data->origin.wall_ms.load = load(*data, model, {});
  RealInputs real = read_real_inputs(model, data->signature, options, reporter);
  data->origin.preprocessing = real.preprocessing;
  data->inputs = std::move(real.options.inputs);
  Prepared prepared{detail::Access::wrap<Engine>(data)};
  if (intent.runs_inputs)
    prepared.inputs = checked({data->signature, data->inputs, {}, 0, reporter}, intent);
  return prepared;
}

bool sets_no_shape(const InputOptions& inputs) {
  return inputs.shapes.empty() && inputs.dims.empty() && !inputs.batch && inputs.files.empty() &&
         inputs.tensors.empty() && inputs.runs.empty();
}

}  // namespace

std::string name_for(const fs::path& path) {
  return path.empty() ? "model" : path.filename().string();
}

TensorMap Prepared::make_inputs(std::size_t iteration) const {
  return inputs ? inputs->make(data_of(engine).signature.inputs, iteration) : TensorMap{};
}

Prepared prepare(const Model& given, const Options& options, const Intent& intent,
                 const Reporter& reporter) {
  const Model model = with_batch_freed(given, options, reporter);
  const runtime::ModelData& data = runtime::data_of(model);
  Prepared prepared = data.onnx ? prepare_onnx(model, *data.onnx, options, intent, reporter)
                                : prepare_plan(model, options, intent, reporter);
  const Result& origin = data_of(prepared.engine).origin;
  if (intent.use == Use::deliver && data.onnx) require_no_mismatch(origin, reporter);
  warn_of_rewrites(origin.rewrites, reporter);
  if (intent.use != Use::judge) warn_of_precision(origin.precision, reporter);
  return prepared;
}

Prepared with_inputs(const Engine& engine, InputOptions inputs, const Reporter& reporter) {
  const EngineData& loaded = data_of(engine);
  if (has_sets_to_read(inputs))
    reject("a set or an image is read for a model; give it when the engine is loaded");
  if (sets_no_shape(inputs)) {
    InputOptions own = loaded.inputs;
    for (const auto& [name, values] : inputs.values) own.values[name] = values;
    own.seed = inputs.seed != 0 ? inputs.seed : own.seed;
    own.generated |= inputs.generated;
    inputs = std::move(own);
  }
  return {engine, checked({loaded.signature, inputs, {}, 0, reporter}, {.runs_inputs = true})};
}

}  // namespace trtdyno::prepare
