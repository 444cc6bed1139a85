#include "operations/check_side.hpp"

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "data/profiles.hpp"
#include "prepare/runners.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::operations {
namespace {

using precision::Arithmetic;

Model source_of(const runtime::ModelData& plan) {
  const ModelIdentity source = plan.manifest ? plan.manifest->source : ModelIdentity{};
  for (const fs::path& path :
       {fs::path(source.path), plan.path.parent_path() / fs::path(source.path).filename()}) {
    if (!path_exists(path) || is_folder(path)) continue;
    Model model = Model::from_file(path);
    if (runtime::data_of(model).identity().hash == source.hash) return model;
  }
  reject(
      "{} is an engine, and the model that it was built from {}; give it, or saved outputs, with "
      "--against",
      plan.label(),
      source.path.empty() ? "is not known" : fmt::format("is no longer at {}", quote(source.path)));
}

TensorMap inputs_for(const std::vector<Port>& ports, const data::Batch& batch) {
  TensorMap inputs = prepare::adapt_inputs(batch.inputs, ports);
  for (const Port& port : ports) {
    if (!inputs.contains(port.name))
      reject(
          "the reference has an input {} that the model lacks; check against one with the same "
          "inputs: {}",
          quote(port.name), printable(join(keys_of(batch.inputs))));
  }
  return inputs;
}

Profile enclosing(const Batches& inputs, const std::vector<Port>& ports) {
  Profile profile;
  for (const data::Batch& batch : inputs) {
    for (const auto& [name, tensor] : inputs_for(ports, batch)) {
      const Shape shape = data::ranges_over_values(*find_named(ports, name))
                              ? data::values_of(tensor)
                              : tensor.shape();
      data::widen(profile.try_emplace(name, ShapeRange{shape, shape, shape}).first->second, shape);
    }
  }
  return profile;
}

}  // namespace

Side default_reference(const Model& model) {
  const runtime::ModelData& data = runtime::data_of(model);
  Side side{.model = data.onnx ? model : source_of(data),
            .options = {.backend = {.name = "ort-cpu"}}};
  const runtime::ModelData& source = runtime::data_of(side.model);
  side.label = prepare::name_for(source.path) + " in FP32";
  if (source.onnx && source.onnx->has_half())
    side.model = runtime::model_of(rewrite::widen_to_fp32(*source.onnx->graph));
  return side;
}

Side exposing(Side side, const Names& tensors) {
  if (const graph::OnnxModel* const onnx = runtime::data_of(side.model).onnx_or_null())
    side.model = runtime::model_of(rewrite::expose(*onnx->graph, tensors));
  side.options.cache.engines = false;
  return side;
}

Side fitted_to(Side side, const Batches& inputs) {
  side.options.inputs = {};
  if (const auto& onnx = runtime::data_of(side.model).onnx) {
    side.options.inputs.tensors = inputs_for(onnx->signature.inputs, inputs.front());
    const Profile profile = enclosing(inputs, onnx->signature.inputs);
    if (std::ranges::any_of(profile,
                            [](const auto& entry) { return entry.second.min != entry.second.max; }))
      side.intent.profile = profile;
  }
  return side;
}

Engine load(const Side& side, const Reporter& reporter) {
  return prepare::prepare(side.model, side.options, side.intent, reporter).engine;
}

void run_all(const Engine& engine, const Batches& inputs, tasks::Task& task,
             const Reporter& reporter) {
  inputs_for(prepare::data_of(engine).signature.inputs, inputs.front());
  tasks::run_batches(data::source_of(inputs, reporter), {{prepare::runner_for(engine), &task}},
                     "running", reporter);
}

Arithmetic arithmetic_of(const Model& model, const Engine& engine) {
  const prepare::EngineData& loaded = prepare::data_of(engine);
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

}  // namespace trtdyno::operations
