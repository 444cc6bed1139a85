#include "operations/check_side.hpp"

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/redact.hpp"
#include "data/profiles.hpp"
#include "prepare/free_batch.hpp"
#include "prepare/runners.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::operations {

std::optional<Model> find_source(const runtime::ModelData& made, const ModelIdentity& source) {
  const fs::path recorded = with_home(source.path);
  for (const fs::path& path : {recorded, made.path.parent_path() / recorded.filename()}) {
    if (!path_exists(path) || is_folder(path)) continue;
    Model model = Model::from_file(path);
    if (runtime::data_of(model).identity().hash == source.hash) return model;
  }
  return std::nullopt;
}

namespace {

/// The first model in the chain that is still there.
Model source_of(const Model& model) {
  const runtime::ModelData& made = runtime::data_of(model);
  const ModelIdentity first = made.provenance().value_or(runtime::Provenance{}).source;
  const ModelIdentity last = made.manifest ? made.manifest->source : first;
  std::optional<Model> found = find_source(made, first);
  if (!found && made.manifest) found = find_source(made, last);
  if (!found && made.onnx) found = model;
  const graph::OnnxModel* const onnx = found ? runtime::data_of(*found).onnx_or_null() : nullptr;
  if (found && onnx != nullptr && !onnx->quantised()) return *found;
  const ModelIdentity& wanted = onnx != nullptr ? first : last;
  const bool is_lost =
      !wanted.path.empty() && (!found || runtime::data_of(*found).identity().hash != wanted.hash);
  reject(
      "{} is {}, and the floating-point model that it was made from {}; give it, or saved outputs, "
      "with --against",
      made.label(), made.onnx ? "quantised" : "an engine",
      is_lost ? fmt::format("is no longer at {}", quote(wanted.path)) : "is not known");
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
  Side side{.model = source_of(model), .options = {.backend = {.name = "ort-cpu"}}};
  const Names passes = runtime::data_of(model).provenance().value_or(runtime::Provenance{}).passes;
  // Any batch will do that is not the source's own.
  if (holds(passes, std::string("rewrite ") + prepare::kFreeBatch))
    side.model = prepare::with_batch_freed(side.model, {.inputs = {.batch = INT_MAX}}, Reporter());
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

void require_inputs(const Engine& engine, const data::Batch& batch) {
  inputs_for(prepare::data_of(engine).signature.inputs, batch);
}

void run_all(const Engine& engine, const Batches& inputs, tasks::Task& task,
             const Reporter& reporter) {
  tasks::run_batches(data::source_of(inputs, reporter), {{prepare::runner_for(engine), &task}},
                     "running", reporter);
}

}  // namespace trtdyno::operations
