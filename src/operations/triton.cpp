#include "trtdyno/triton.hpp"

#include "backends/cuda/device.hpp"
#include "backends/selection.hpp"
#include "backends/tensorrt/installation.hpp"
#include "core/fail.hpp"
#include "core/library_search.hpp"
#include "data/dimension_roles.hpp"
#include "data/profiles.hpp"
#include "operations/batching.hpp"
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
#include "serve/repository.hpp"
#include "trtdyno/convert.hpp"

namespace trtdyno {
namespace {

constexpr std::int64_t kUsualMaxBatch = 8;
constexpr std::int64_t kMaxBatchToTry = 32;

/// What is to be served, however it came about.
struct Servable {
  Model model;
  Signature signature;
  std::vector<Profile> profiles;
  Names non_linear;
  std::optional<Engine> engine;
  Result result;
};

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

/// Whether every input and output has a row for each sample, so that requests can be joined and
/// parted.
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

std::int64_t largest_batch(const Options& options, const TritonOptions& triton) {
  return options.inputs.batch.value_or(triton.p99 ? kMaxBatchToTry : kUsualMaxBatch);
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

/// 0 where requests cannot be joined.
std::int64_t max_batch_of(const Servable& found, std::int64_t largest, bool asked) {
  if (!has_rows(found.model, found.signature)) return 0;
  if (found.profiles.empty()) return largest;
  const ShapeRange& first = found.profiles.front().begin()->second;
  if (first.min.front() > 1) return 0;
  if (asked && largest > first.max.front())
    reject("--batch {}: the engine's first profile ends at {}", largest, first.max.front());
  return asked ? largest : first.max.front();
}

/// One request's inputs.
TensorMap sample_for(const Servable& found, const Model& source, Options options, bool batched,
                     const Reporter& reporter) {
  options.recipe = {};
  options.inputs.data.samples =
      options.inputs.data.source.empty() ? std::nullopt : std::optional<std::size_t>(1);
  if (!prepare::has_sets_to_read(options.inputs)) options = {.inputs = options.inputs};
  options.inputs.batch = batched ? std::optional<std::int64_t>(1) : std::nullopt;
  for (auto& [name, shape] : options.inputs.shapes) {
    if (batched && !shape.empty()) shape.front() = 1;
  }
  options = prepare::read_real_inputs(source, found.signature, options, reporter).options;
  return prepare::plan_inputs(found.signature, options, reporter.quiet())
      .make(found.signature.inputs);
}

void check_request(const Model& model, const Options& options, const TritonOptions& triton) {
  const runtime::ModelData& data = runtime::data_of(model);
  runtime::require_real_ranges(data);
  if (options.recipe.timing_only)
    reject("--timing-only makes a model whose outputs are meaningless; leave it out");
  if (options.recipe.builder.strip_weights ||
      (data.manifest && data.manifest->options.contains("strip-weights")))
    reject("Triton cannot refit an engine that has no weights; build it without --strip-weights");
  if (triton.max_time && !triton.p99)
    reject("--max-time applies with --p99; add that, or leave it out");
  for (const auto& time : {triton.p99, triton.max_time}) {
    if (time && !(time->count() > 0)) reject("--p99 and --max-time: expected a time above zero");
  }
}

void note_what_server_needs(const Model& model, const Reporter& reporter) {
  const runtime::Manifest manifest = runtime::data_of(model).manifest.value_or(runtime::Manifest{});
  Names flags;
  if (manifest.options.contains("version-compatible"))
    flags.emplace_back("--backend-config=tensorrt,version-compatible=true");
  if (!manifest.plugins.empty())
    flags.push_back("--backend-config=tensorrt,plugins=" + join(manifest.plugins, ";"));
  if (!flags.empty())
    reporter.warn("server-needs-flags", "tritonserver loads this engine only with {flags}",
                  fmt::arg("flags", shell_line(flags)));
}

}  // namespace

Result export_to_triton(const Model& given, const std::filesystem::path& repository,
                        const Options& options, const TritonOptions& triton) {
  const Reporter reporter(options.observer);
  check_request(given, options, triton);
  serve::TritonModel described{
      .name = triton.name.empty()
                  ? fs::path(prepare::name_for(runtime::data_of(given).path)).stem().string()
                  : triton.name};
  serve::check_repository(repository, described.name);
  const Model model = prepare::with_batch_freed(given, options, reporter);
  const std::int64_t largest = largest_batch(options, triton);
  Servable found = model.is_engine() ? open_engine(model, options, reporter)
                   : builds_engine(options.backend)
                       ? build_engine(model, options, largest, reporter)
                       : open_onnx(model, options, triton.p99.has_value(), reporter);
  serve::check_servable(found.signature);
  Serving& serving = described.serving;
  serving.platform = found.model.is_engine() ? "tensorrt_plan" : "onnxruntime_onnx";
  serving.max_batch_size = max_batch_of(found, largest, options.inputs.batch.has_value());
  if (serving.max_batch_size == 0 && options.inputs.batch > 1)
    reject(
        "--batch: Triton can join requests only if every input and output leads with a free batch; "
        "leave the option out");
  const TensorMap sample = sample_for(found, model, options, serving.max_batch_size > 0, reporter);
  if (triton.p99) {
    if (!found.engine) fail("--p99 measures the engine, which needs a GPU; leave the option out");
    operations::choose_batching(*found.engine, sample, triton, serving, reporter);
  }
  Result& result = found.result;
  result.id = result.name = described.name;
  if (serving.capacity && !(serving.capacity->rate_per_s > 0)) {
    result.status = Status::failed;
    result.error =
        "no batching holds --p99 at any rate, so nothing is written; raise the limit, or use a "
        "faster variant";
    result.serving = serving;
    throw CheckFailed(result.error, result);
  }
  described.signature = found.signature;
  described.profiles =
      found.model.is_engine() ? std::max<std::size_t>(found.profiles.size(), 1) : 0;
  described.non_linear = found.non_linear;
  described.on_gpu =
      backends::chosen_name(options.backend) != "ort-cpu" && result.backend.name != "ort-cpu";
  note_what_server_needs(found.model, reporter);
  serve::add_version(repository, described, found.model, sample, prepare::hints_of(model).classes);
  result.serving = serving;
  reporter.add_to(result);
  return result;
}

}  // namespace trtdyno
