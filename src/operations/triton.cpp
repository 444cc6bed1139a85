#include "trtdyno/triton.hpp"

#include "backends/selection.hpp"
#include "core/fail.hpp"
#include "operations/batching.hpp"
#include "operations/servable.hpp"
#include "prepare/checks.hpp"
#include "prepare/feeding.hpp"
#include "prepare/free_batch.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/outcome.hpp"
#include "prepare/prepare.hpp"
#include "prepare/real_inputs.hpp"
#include "runtime/model_data.hpp"
#include "serve/repository.hpp"
#include "trtdyno/convert.hpp"

namespace trtdyno {
namespace {

constexpr std::int64_t kUsualMaxBatch = 8;
constexpr std::int64_t kMaxBatchToTry = 32;

using operations::Servable;

std::int64_t largest_batch(const Options& options, const TritonOptions& triton) {
  return options.inputs.batch.value_or(triton.p99 ? kMaxBatchToTry : kUsualMaxBatch);
}

/// 0 where requests cannot be joined.
std::int64_t max_batch_of(const Servable& found, std::int64_t largest, bool asked) {
  if (!operations::has_rows(found.model, found.signature)) return 0;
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
  Servable found =
      operations::open_servable(model, options, largest, triton.p99.has_value(), reporter);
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
