#include "prepare/prepare.hpp"

#include "backends/selection.hpp"
#include "core/fail.hpp"
#include "prepare/best.hpp"
#include "prepare/build_plan.hpp"
#include "prepare/workpiece.hpp"

namespace trtdyno::prepare {
namespace {

Signature enrich(Signature signature, const std::vector<Port>& described) {
  for (Port& input : signature.inputs) {
    const Port* const known = find_named(described, input.name);
    if (known == nullptr) continue;
    input.dim_names = known->dim_names;
    input.use = {known->use.index_limit, known->use.positive,
                 known->use.sets_shapes || input.use.sets_shapes};
  }
  return signature;
}

std::shared_ptr<EngineData> start(const runtime::ModelData& model, const Options& options,
                                  const Intent& intent, const Reporter& reporter) {
  auto data = std::make_shared<EngineData>();
  data->reporter = reporter;
  reporter.progress({"starting the backend"});
  data->backend = backends::open_backend(options, backends::Purpose::run, &model, reporter);
  if (intent.check_backend) intent.check_backend(*data->backend);
  data->origin = {.name = name_for(model.path),
                  .model = model.identity(),
                  .backend = data->backend->identity()};
  return data;
}

/// Returns the time that it took.
double load(EngineData& data, const runtime::ModelData& model, const runtime::LoadHints& hints) {
  data.reporter.throw_if_cancelled();
  data.reporter.progress({.stage = "loading", .cancellable = false});
  const Nanos start = now();
  data.engine = data.backend->load(model, hints);
  const double ms = ms_since(start);
  data.reporter.progress({.stage = "loading", .fraction = 1});
  data.signature = data.engine->signature();
  data.manifest = model.manifest;
  if (model.manifest) {
    data.signature = enrich(data.signature, model.manifest->inputs);
    data.origin.precision = model.manifest->precision;
    data.origin.recipe = model.manifest->options;
  }
  if (model.plan &&
      (!data.origin.precision.requested.empty() || !data.origin.precision.method.empty())) {
    for (const runtime::EngineLayer& layer : data.engine->details().layers) {
      if (!layer.precision.empty())
        ++data.origin.precision.layers[layer.precision.substr(0, layer.precision.find('>'))];
    }
  }
  warn_of_precision(data.origin.precision, data.reporter);
  return ms;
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
  check_recipe(options, &onnx);
  std::optional<data::InputPlan> inputs;
  if (intent.runs_inputs) inputs = checked(plan_inputs(onnx.signature, options, reporter), intent);
  const auto data = start(runtime::data_of(model), options, intent, reporter);
  const bool best = options.recipe.precision == "best";
  if (best) options = choose_best(model, options, data->backend->capabilities(), reporter);
  const auto finish = [&] {
    Precision& precision = data->origin.precision;
    if (best) precision.chosen = std::exchange(precision.requested, "best");
    if (best && precision.chosen.empty()) precision.chosen = "none";
    return Prepared{detail::Access::wrap<Engine>(data), std::move(inputs)};
  };
  const Lowering lowering = lower_for(*data->backend, model, options, reporter);
  if (!data->backend->capabilities().builds_plans) {
    data::require_tensors(onnx.signature);
    const Nanos began = now();
    const Lowered lowered = lowering.run();
    data->origin.precision = lowered.precision;
    if (!lowered.precision.method.empty())
      data->origin.recipe = runtime::options_of(options.recipe);
    load(*data, runtime::data_of(lowered.model), {});
    data->origin.wall_ms.build = ms_since(began);
    return finish();
  }

  if (!inputs) inputs = plan_inputs(onnx.signature, options, reporter);
  const BuiltPlan built = build_plan(data->backend, model, options, lowering, *inputs, reporter);
  data->origin.engine_cache = built.cache;
  data->origin.wall_ms.build = built.ms;
  data->origin.wall_ms.load = load(*data, runtime::data_of(built.plan),
                                   {options.recipe.builder.version_compatible, onnx.node_names});
  if (const Signature merged = reconcile(onnx.signature, data->signature);
      differ_in_inputs(merged, onnx.signature)) {
    inputs = checked(plan_inputs(merged, options, reporter), intent);
  }
  return finish();
}

Prepared prepare_plan(const runtime::ModelData& plan, const Options& options, const Intent& intent,
                      const Reporter& reporter) {
  require_no_recipe(options, plan.label());
  check_recipe(options, nullptr);
  if (!plan.manifest_problem.empty()) reporter.warn(plan.manifest_problem);
  const auto data = start(plan, options, intent, reporter);
  data->origin.wall_ms.load = load(*data, plan, {});
  Prepared prepared{detail::Access::wrap<Engine>(data)};
  if (intent.runs_inputs)
    prepared.inputs = checked({data->signature, options.inputs, {}, 0, reporter}, intent);
  return prepared;
}

}  // namespace

std::string name_for(const fs::path& path) {
  return path.empty() ? "model" : path.filename().string();
}

void require_no_recipe(const Options& options, const std::string& label) {
  runtime::OptionValues given = runtime::options_of(options.recipe);
  if (!options.cache.timing_cache.empty()) given["timing-cache"] = options.cache.timing_cache;
  if (options.cache.fresh) given["fresh"] = "";
  if (given.empty()) return;
  reject("{} is already built, so {} cannot apply; leave that out, or give the ONNX model", label,
         runtime::spell_options(given));
}

TensorMap Prepared::make_inputs(std::size_t iteration) const {
  return inputs ? inputs->make(data_of(engine).signature.inputs, iteration) : TensorMap{};
}

Prepared prepare(const Model& model, const Options& options, const Intent& intent,
                 const Reporter& reporter) {
  const runtime::ModelData& data = runtime::data_of(model);
  return data.onnx ? prepare_onnx(model, *data.onnx, options, intent, reporter)
                   : prepare_plan(data, options, intent, reporter);
}

Prepared with_inputs(const Engine& engine, const InputOptions& inputs, const Reporter& reporter) {
  return {engine,
          checked({data_of(engine).signature, inputs, {}, 0, reporter}, {.runs_inputs = true})};
}

}  // namespace trtdyno::prepare
