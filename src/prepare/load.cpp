#include "prepare/load.hpp"

#include "prepare/build_plan.hpp"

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

void load_onnx(EngineData& data, const Model& model, const Options& options,
               const Lowering& lowering, const data::InputPlan* inputs) {
  const graph::OnnxModel& onnx = runtime::onnx_of(model);
  if (data.backend->capabilities().builds_plans) {
    const BuiltPlan built =
        build_plan(data.backend, model, options, lowering, *inputs, data.reporter);
    data.origin.engine_cache = built.cache;
    data.origin.wall_ms.build = built.ms;
    data.origin.wall_ms.load = load(data, runtime::data_of(built.plan),
                                    {options.recipe.builder.version_compatible, onnx.node_names});
    return;
  }
  data::require_tensors(onnx.signature);
  const Nanos start = now();
  const Lowered lowered = lowering.run();
  data.origin.precision = lowered.precision;
  if (!lowered.precision.method.empty()) data.origin.recipe = runtime::options_of(options.recipe);
  load(data, runtime::data_of(lowered.model), {});
  data.origin.wall_ms.build = ms_since(start);
}

}  // namespace trtdyno::prepare
