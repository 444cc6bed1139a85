#include "operations/servable.hpp"

#include "backends/cuda/device.hpp"
#include "backends/selection.hpp"
#include "backends/tensorrt/installation.hpp"
#include "core/fail.hpp"
#include "core/library_search.hpp"
#include "data/dimension_roles.hpp"
#include "data/profiles.hpp"
#include "prepare/checks.hpp"
#include "prepare/feeding.hpp"
#include "prepare/free_batch.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/outcome.hpp"
#include "prepare/prepare.hpp"
#include "prepare/real_inputs.hpp"
#include "prepare/runners.hpp"
#include "rewrite/shapes.hpp"
#include "runtime/model_data.hpp"
#include "trtdyno/convert.hpp"

namespace trtdyno::operations {
namespace {

/// Triton has no backend for TensorRT-RTX, so where that is all there is, ONNX is served.
bool builds_engine(const BackendOptions& backend) {
  const std::string name = backends::chosen_name(backend);
  if (name == "tensorrt-rtx" || name == "trtexec")
    reject(
        "Triton cannot use the backend {}; give --backend tensorrt, or ort-cuda or ort-cpu to "
        "serve ONNX",
        name);
  try {
    if (name == "auto")
      tensorrt::find_installation(tensorrt::Family::classic, backend.driver, backend.library);
  } catch (const LibraryAbsent&) {
    return false;
  }
  return name == "auto" || name == "tensorrt";
}

bool leads_with_batch(const Port& port) {
  return !port.shape.empty() && !port.use.sets_shapes && data::is_batch_axis(port, 0);
}

Servable with_loaded(Model plan, const Engine& engine) {
  const prepare::EngineData& loaded = prepare::data_of(engine);
  const runtime::EngineDetails details = loaded.engine->details();
  Signature signature = loaded.signature;
  for (Port& output : signature.outputs) {
    if (const Port* const known =
            loaded.manifest ? find_named(loaded.manifest->outputs, output.name) : nullptr)
      output.dim_names = known->dim_names;
  }
  return {std::move(plan),          signature, details.profiles,
          keys_of(details.formats), engine,    loaded.origin};
}

Servable build_engine(const Model& model, Options options, std::int64_t largest,
                      const Reporter& reporter) {
  const Signature& signature = runtime::onnx_of(model).signature;
  std::vector<Profile>& profiles = options.recipe.builder.profiles;
  if (profiles.empty() && has_rows(model, signature)) {
    options.inputs.batch.reset();
    profiles =
        prepare::plan_inputs(signature,
                             prepare::read_real_inputs(model, signature, options, reporter).options,
                             reporter.quiet())
            .profiles();
    for (auto& [name, range] : profiles.front()) {
      range.min.front() = 1;
      range.opt.front() = range.max.front() = largest;
    }
  }
  const Engine engine = prepare::prepare(model, options, {}, reporter).engine;
  return with_loaded(engine.serialize(), engine);
}

Servable open_engine(const Model& model, const Options& options, const Reporter& reporter) {
  const runtime::ModelData& data = runtime::data_of(model);
  if (data.plan && data.plan->rtx)
    reject("{} is an engine of TensorRT-RTX, which Triton cannot load; give the ONNX model",
           data.label());
  prepare::require_no_recipe(options, data.label());
  const bool is_described = data.manifest && !data.manifest->outputs.empty() &&
                            !data.manifest->options.contains("tensor-format");
  if (!is_described || cuda::has_device()) {
    Options loading = prepare::without_data_options(options);
    loading.inputs = {};
    return with_loaded(model, prepare::prepare(model, loading, {}, reporter).engine);
  }
  Servable found{model, {data.manifest->inputs, data.manifest->outputs}, data.manifest->profiles};
  if (!found.profiles.empty()) data::attach_profile(found.signature.inputs, found.profiles.front());
  found.result = prepare::result_of(model, {}, data.manifest->precision);
  return found;
}

Servable open_onnx(const Model& model, Options options, bool measures, const Reporter& reporter) {
  Servable found{.model = model, .result = prepare::result_of(model, {}, {})};
  if (options.cache.fresh || !options.cache.timing_cache.empty() ||
      !options.recipe.builder.profiles.empty())
    reject(
        "the model is served as ONNX, so nothing is built; leave out the builder's options, or "
        "give --backend tensorrt");
  if (!runtime::options_of(options.recipe).empty()) {
    options.inputs.batch.reset();
    auto [converted, result] = convert(model, {.inputs = options.inputs,
                                               .recipe = options.recipe,
                                               .observer = reporter.observer(),
                                               .images = options.images,
                                               .text = options.text});
    found = {.model = converted, .result = std::move(result)};
  }
  // Triton holds the outputs' dimensions to those that ONNX Runtime infers.
  graph::Graph typed = *runtime::onnx_of(found.model).graph;
  typed.infer_types();
  found.signature = {runtime::onnx_of(found.model).signature.inputs,
                     graph::describe(std::move(typed)).signature.outputs};
  if (!measures) return found;
  if (backends::chosen_name(options.backend) == "auto")
    options.backend.name = cuda::evidence_of_gpu() ? "ort-cuda" : "ort-cpu";
  found.engine = prepare::prepare(found.model, {.backend = options.backend}, {}, reporter).engine;
  found.result.backend = prepare::data_of(*found.engine).origin.backend;
  return found;
}

}  // namespace

bool has_rows(const Model& model, const Signature& signature) {
  if (signature.inputs.empty() || !std::ranges::all_of(signature.inputs, leads_with_batch))
    return false;
  const auto& onnx = runtime::data_of(model).onnx;
  constexpr std::int64_t kOddBatch = 7;
  Profile odd;
  for (Port input : signature.inputs) {
    input.shape.front() = kOddBatch;
    odd[input.name] = {input.shape, input.shape, input.shape};
  }
  rewrite::Evaluator evaluator = prepare::cpu_evaluator();
  auto shapes = onnx ? rewrite::shapes_at(*onnx->graph, odd, &ShapeRange::opt, evaluator)
                     : std::map<std::string, Shape>();
  const std::string batch = signature.inputs.front().dim_name(0);
  const bool driven = std::ranges::any_of(
      signature.inputs, [](const Port& input) { return !input.use.drives.empty(); });
  return std::ranges::all_of(signature.outputs, [&](const Port& output) {
    if (output.shape.empty() || output.shape.front() >= 0) return false;
    if (const Shape& shape = shapes[output.name]; !shape.empty() && shape.front() >= 0)
      return shape.front() == kOddBatch;
    return batch.empty() || output.dim_name(0).empty() ? !onnx && !driven
                                                       : output.dim_name(0) == batch;
  });
}

Servable open_servable(const Model& model, const Options& options, std::int64_t largest,
                       bool measured, const Reporter& reporter) {
  if (model.is_engine()) return open_engine(model, options, reporter);
  return builds_engine(options.backend) ? build_engine(model, options, largest, reporter)
                                        : open_onnx(model, options, measured, reporter);
}

}  // namespace trtdyno::operations
