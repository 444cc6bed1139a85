#include "operations/check_side.hpp"

#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "data/profiles.hpp"
#include "graph/probing.hpp"

namespace trtdyno::operations {
namespace {

using accuracy::Arithmetic;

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

/// Two models with one input each may call it what they like.
TensorMap adapted(const TensorMap& inputs, const std::vector<Port>& ports) {
  TensorMap tensors;
  for (const Port& port : ports) {
    const auto given =
        ports.size() == 1 && inputs.size() == 1 ? inputs.begin() : inputs.find(port.name);
    if (given == inputs.end())
      reject(
          "the reference has an input {} that the model lacks; check against one with the same "
          "inputs: {}",
          quote(port.name), printable(join(keys_of(inputs))));
    const bool alike = is_floating(port.dtype) == is_floating(given->second.dtype());
    tensors.emplace(port.name, alike ? cast(given->second, port.dtype) : given->second);
  }
  return tensors;
}

Profile enclosing(const Iterations& inputs, const std::vector<Port>& ports) {
  Profile profile;
  for (const TensorMap& iteration : inputs) {
    for (const auto& [name, tensor] : adapted(iteration, ports)) {
      const Shape shape = data::ranges_over_values(*find_named(ports, name))
                              ? data::values_of(tensor)
                              : tensor.shape();
      data::widen(profile.try_emplace(name, ShapeRange{shape, shape, shape}).first->second, shape);
    }
  }
  return profile;
}

Arithmetic arithmetic_of(std::string_view type) {
  if (type == "fp16" || type == "float16") return Arithmetic::fp16;
  if (type == "bf16" || type == "bfloat16") return Arithmetic::bf16;
  const bool narrow = type == "int8" || type == "int4" || type == "fp8" ||
                      type.starts_with("float8") || type.starts_with("float4");
  return narrow ? Arithmetic::eight_bit : Arithmetic::fp32;
}

}  // namespace

Side default_reference(const Model& model) {
  const runtime::ModelData& data = runtime::data_of(model);
  Side side{.model = data.onnx ? model : source_of(data),
            .options = {.backend = {.name = "ort-cpu"}}};
  const runtime::ModelData& source = runtime::data_of(side.model);
  side.label = prepare::name_for(source.path) + " in FP32";
  if (source.onnx &&
      (source.onnx->types.contains(DType::float16) || source.onnx->types.contains(DType::bfloat16)))
    side.model = runtime::model_of(graph::widen_to_fp32(*source.onnx));
  return side;
}

Side exposing(Side side, const Names& tensors) {
  if (const graph::OnnxModel* const onnx = runtime::data_of(side.model).onnx_or_null())
    side.model = runtime::model_of(graph::expose(*onnx, tensors));
  side.options.cache.engines = false;
  return side;
}

Engine load_for(const Side& side, const Iterations& inputs, const Reporter& reporter) {
  Options options = side.options;
  options.inputs = {};
  if (const auto& onnx = runtime::data_of(side.model).onnx) {
    options.inputs.tensors = adapted(inputs.front(), onnx->signature.inputs);
    const Profile profile = enclosing(inputs, onnx->signature.inputs);
    const bool varies = std::ranges::any_of(
        profile, [](const auto& entry) { return entry.second.min != entry.second.max; });
    if (varies && options.recipe.builder.profiles.empty() &&
        !options.backend.name.starts_with("ort"))
      options.recipe.builder.profiles = {profile};
  }
  return prepare::prepare(side.model, options, {}, reporter).engine;
}

Iterations run_all(const Engine& engine, const Iterations& inputs, const Reporter& reporter) {
  Inferencer inferencer(engine);
  Iterations outputs;
  for (const TensorMap& iteration : inputs) {
    reporter.throw_if_cancelled();
    reporter.progress(
        {.stage = "running",
         .fraction = static_cast<double>(outputs.size()) / static_cast<double>(inputs.size())});
    outputs.push_back(
        inferencer.run(adapted(iteration, prepare::data_of(engine).signature.inputs)));
  }
  return outputs;
}

Arithmetic arithmetic_of(const Model& model, const Engine& engine) {
  const prepare::EngineData& loaded = prepare::data_of(engine);
  const runtime::Capabilities can = loaded.backend->capabilities();
  Names types =
      split(loaded.origin.precision.requested + "+" + loaded.origin.precision.chosen, "+");
  if (const auto& conversion = loaded.origin.precision.conversion)
    std::ranges::move(keys_of(conversion->nodes), std::back_inserter(types));
  if (const auto& onnx = runtime::data_of(model).onnx) {
    if (onnx->quantised()) types.emplace_back("int8");
    for (const DType dtype : onnx->types) {
      if (is_floating(dtype)) types.emplace_back(trtdyno::to_string(dtype));
    }
  } else {
    for (const runtime::EngineLayer& layer : loaded.engine->details().layers)
      types.push_back(layer.precision);
    for (const Port& output : loaded.signature.outputs) {
      if (is_floating(output.dtype)) types.emplace_back(trtdyno::to_string(output.dtype));
    }
  }
  Arithmetic least =
      can.gpu && !loaded.origin.recipe.contains("no-tf32") ? Arithmetic::tf32 : Arithmetic::fp32;
  for (const std::string& type : types) least = std::max(least, arithmetic_of(type));
  return least;
}

}  // namespace trtdyno::operations
