#include "prepare/load.hpp"

#include "prepare/build_plan.hpp"
#include "prepare/conversion_check.hpp"
#include "prepare/layer_types.hpp"
#include "prepare/outcome.hpp"

namespace trtdyno::prepare {
namespace {

Signature enrich(Signature signature, const std::vector<Port>& described) {
  for (Port& input : signature.inputs) {
    const Port* const known = find_named(described, input.name);
    if (known == nullptr) continue;
    input.dim_names = known->dim_names;
    input.use = {known->use.index_limit, known->use.positive,
                 known->use.sets_shapes || input.use.sets_shapes, known->use.drives};
  }
  return signature;
}

/// With no manifest, only the layers tell that the work depends on the data.
void suspect_inputs(EngineData& data) {
  for (const runtime::EngineLayer& layer : data.engine->details().layers) {
    const std::string text = layer.type + " " + layer.name;
    if (!contains(text, "NMS") && !contains(text, "NonMaxSuppression") &&
        !contains(text, "NonZero"))
      continue;
    for (Port& input : data.signature.inputs) input.use.drives = "the layer " + quote(layer.name);
    return;
  }
}

}  // namespace

std::shared_ptr<EngineData> start_loading(std::shared_ptr<runtime::Backend> backend,
                                          const runtime::ModelData& model,
                                          const Reporter& reporter) {
  auto data = std::make_shared<EngineData>();
  data->reporter = reporter;
  data->origin = {
      .name = name_for(model.path), .model = model.identity(), .backend = backend->identity()};
  data->backend = std::move(backend);
  return data;
}

double load(EngineData& data, const Model& source, const runtime::LoadHints& hints) {
  const runtime::ModelData& model = runtime::data_of(source);
  data.reporter.throw_if_cancelled();
  data.reporter.progress({.stage = "loading", .cancellable = false});
  const Nanos start = now();
  data.engine = data.backend->load(model, hints);
  const double ms = ms_since(start);
  data.reporter.progress({.stage = "loading", .fraction = 1});
  data.signature = data.engine->signature();
  data.reload = [backend = data.backend, source, hints] {
    return backend->load(runtime::data_of(source), hints);
  };
  data.manifest = model.manifest;
  if (model.manifest) {
    data.signature = enrich(data.signature, model.manifest->inputs);
    data.origin.precision = model.manifest->precision;
    data.origin.recipe = model.manifest->options;
    data.origin.rewrites = model.manifest->rewrites;
  }
  if (model.plan && !model.manifest) suspect_inputs(data);
  data.origin.precision.timing_only |=
      model.provenance().value_or(runtime::Provenance{}).invented_ranges;
  if (model.plan &&
      (!data.origin.precision.requested.empty() || !data.origin.precision.method.empty()))
    add_layer_types(data.origin.precision, data.engine->details().layers);
  return ms;
}

void load_onnx(const std::shared_ptr<EngineData>& loaded, const Model& model,
               const Options& options, const Lowering& lowering, const data::InputPlan* inputs) {
  EngineData& data = *loaded;
  const graph::OnnxModel& onnx = runtime::onnx_of(model);
  if (data.backend->capabilities().builds_plans) {
    const BuiltPlan built =
        build_plan(data.backend, model, options, lowering, *inputs, data.reporter);
    data.origin.engine_cache = built.cache;
    data.origin.wall_ms.build = built.ms;
    const BuilderOptions& builder = options.recipe.builder;
    data.origin.wall_ms.load =
        load(data, built.plan,
             {.trusted = builder.version_compatible || !builder.embedded_plugins.empty(),
              .onnx_nodes = onnx.node_names,
              .source = builder.strip_weights ? std::optional(model) : std::nullopt});
    return;
  }
  data::require_tensors(onnx.signature);
  const Nanos start = now();
  const Lowered lowered = lowering.run();
  data.origin.precision = lowered.precision;
  data.origin.rewrites = lowered.rewrites;
  if (!lowered.precision.method.empty() || !options.recipe.rewrite.empty())
    data.origin.recipe = runtime::options_of(options.recipe);
  load(data, lowered.model, {});
  if (data.backend->capabilities().gpu && needs_engine_check(lowering, lowered.precision))
    add_engine_check(data.origin.precision, detail::Access::wrap<Engine>(loaded), lowering,
                     data.reporter);
  data.origin.wall_ms.build = ms_since(start);
}

bool needs_engine_check(const Lowering& lowering, const Precision& precision) {
  return lowering.is_checked() && precision.check && !tasks::is_mismatch(*precision.check);
}

void add_engine_check(Precision& precision, const Engine& engine, const Lowering& lowering,
                      const Reporter& reporter) {
  const OutputCheck own = EngineCheck(lowering.calibrator(), reporter)
                              .judge(engine, arithmetic_of(lowering.calibrator()->model(), engine));
  const OutputCheck before = precision.check.value_or(OutputCheck{});
  const bool rests_on_less = before.passed && (!own.passed || (own.generated && !before.generated));
  if (tasks::is_mismatch(own) || !rests_on_less) record_check(precision, own);
}

precision::Arithmetic arithmetic_of(const Model& model, const Engine& engine) {
  using precision::Arithmetic;
  const EngineData& loaded = data_of(engine);
  const runtime::Capabilities can = loaded.backend->capabilities();
  Names types =
      split(loaded.origin.precision.requested + "+" + loaded.origin.precision.chosen, "+");
  if (const auto& conversion = loaded.origin.precision.conversion)
    std::ranges::move(keys_of(conversion->nodes), std::back_inserter(types));
  Arithmetic least =
      can.gpu && !loaded.origin.recipe.contains("no-tf32") ? Arithmetic::tf32 : Arithmetic::fp32;
  if (const auto& onnx = runtime::data_of(model).onnx) {
    least = std::max(least, precision::arithmetic_in(*onnx));
  } else {
    for (const runtime::EngineLayer& layer : loaded.engine->details().layers)
      types.push_back(layer.precision);
    for (const Port& output : loaded.signature.outputs) {
      if (is_floating(output.dtype)) types.emplace_back(trtdyno::to_string(output.dtype));
    }
  }
  for (const std::string& type : types) least = std::max(least, precision::arithmetic_of(type));
  return least;
}

}  // namespace trtdyno::prepare
