#include "worker/executor.hpp"

#include "backends/selection.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "operations/trtexec/trtexec.hpp"
#include "power/source.hpp"
#include "prepare/build_plan.hpp"
#include "prepare/prepare.hpp"
#include "prepare/runners.hpp"
#include "prepare/samples.hpp"
#include "trtdyno/accuracy.hpp"
#include "trtdyno/compare.hpp"
#include "trtdyno/options/accuracy.hpp"

namespace trtdyno::worker {
namespace {

using backends::Purpose;

Reply build_or_throw(const Model& model, const Options& options) {
  if (trtexec::is_chosen(options)) {
    const auto [result, plan] = trtexec::build(model, options);
    return {{{result}}, plan};
  }
  const Reporter reporter(options.observer);
  const prepare::BuiltPlan built = prepare::build_only(model, options, reporter);
  Result result = prepare::result_of(built);
  reporter.add_to(result);
  return {{{result}}, built.plan};
}

/// A failed check has a result and no plan.
Reply build(const Model& model, const Options& options) {
  try {
    return build_or_throw(model, options);
  } catch (const CheckFailed& failure) {
    return {{{failure.result()}}};
  }
}

template <class Attempt>
bool succeeds(const Attempt& attempt) {
  try {
    attempt();
    return true;
  } catch (const Error&) {
    return false;
  }
}

Reply describe(const Parameters& parameters) {
  const auto backend = backends::open_backend(parameters.options, Purpose::run, nullptr,
                                              Reporter(parameters.options.observer));
  Payload found{.capabilities = backend->capabilities()};
  found.has_power_sensor = succeeds([&] {
    std::ignore = power::Source(parameters.measure.energy.value_or(EnergyOptions{}),
                                found.capabilities.device);
  });
  found.has_optimization_level =
      succeeds([&] { backend->check({.builder = {.optimization_level = 5}}, nullptr); });
  return {.report = {{{.backend = backend->identity()}}}, .payload = found};
}

runtime::Capabilities capabilities_of(const Options& options) {
  if (trtexec::is_chosen(options)) return trtexec::capabilities(options);
  return backends::open_backend(options, Purpose::run, nullptr, Reporter())->capabilities();
}

Reply run(const Model& model, const Parameters& parameters) {
  const Reporter reporter(parameters.options.observer);
  const Engine engine = Engine::load(model, parameters.options);
  Inferencer inferencer(engine);
  Reply reply{{{prepare::data_of(engine).origin}}};
  for (const TensorMap& inputs : parameters.batches) {
    reporter.throw_if_cancelled();
    reply.payload.batches.push_back(
        inferencer.run(prepare::adapt_inputs(inputs, prepare::data_of(engine).signature.inputs)));
  }
  return reply;
}

Reply check_outputs(const Model& model, const Parameters& parameters) {
  CheckOptions options;
  options.max_relative_error = parameters.limits.max_relative_error;
  options.min_cosine = parameters.limits.min_cosine;
  options.absolute_tolerances = parameters.limits.absolute_tolerances;
  options.relative_tolerances = parameters.limits.relative_tolerances;
  return {{{check(model, parameters.options, options)}}};
}

Reply merge_timing_caches(const Parameters& parameters) {
  if (parameters.timing_caches.size() != 2) reject("merging takes two timing caches");
  const auto backend = backends::open_backend({parameters.options.backend}, Purpose::build, nullptr,
                                              Reporter(parameters.options.observer));
  // Copies, since TensorRT expects them to be aligned.
  const auto cache = [&](std::size_t at) {
    return Bytes::own(std::string(parameters.timing_caches[at].text()));
  };
  const BuilderOptions& built_with = parameters.options.recipe.builder;
  const Recipe recipe{.builder = {.tactic_sources = built_with.tactic_sources,
                                  .preview_features = built_with.preview_features,
                                  .hardware_compatibility = built_with.hardware_compatibility}};
  const auto merged =
      backend->create_network(nullptr, recipe)->merge_timing_caches(cache(0), cache(1));
  return {.payload = {.timing_cache = merged.value_or(Bytes())}};
}

}  // namespace

void InProcess::add_own_caches(Request& request) {
  Options& options = request.parameters.options;
  if (request.models.empty() || trtexec::is_chosen(options)) return;
  const runtime::ModelData& model = runtime::data_of(request.models.front());
  const bool only_builds = request.parameters.operation == Operation::build;
  const BackendOptions& wanted = options.backend;
  const std::string key = fmt::format(
      "{} {} {} {} {} {}", backends::chosen_name(wanted), wanted.library.string(), wanted.driver,
      wanted.device.value_or(-1), only_builds, model.plan && model.plan->rtx);
  LoadedBackend& loaded = loaded_[key];
  if (!loaded.opened || (loaded.uses_timing_cache && model.onnx && !loaded.idle_builder)) {
    const auto backend = backends::open_backend(
        {wanted}, only_builds ? Purpose::build : Purpose::run, &model, Reporter());
    loaded.opened = true;
    loaded.uses_timing_cache = backend->capabilities().uses_timing_cache;
    loaded.kernels = backend->keep_kernels();
    // TensorRT unloads its kernel library with its last builder, and loading it takes seconds.
    if (loaded.uses_timing_cache && model.onnx)
      loaded.idle_builder = backend->create_network(nullptr, {});
  }
  fs::path& cache = options.cache.timing_cache;
  if (!cache.empty() || !loaded.uses_timing_cache || !model.onnx) return;
  if (folder_.empty()) folder_ = scratch_.emplace().path();
  cache = folder_ / (content_hash({as_bytes(key)}) + ".cache");
}

Reply InProcess::execute(Request request) {
  if (request.parameters.keeps_caches) add_own_caches(request);
  const auto& [parameters, models] = request;
  if (parameters.operation == Operation::describe) return describe(parameters);
  if (parameters.operation == Operation::merge_timing_caches)
    return merge_timing_caches(parameters);
  if (parameters.operation == Operation::capabilities)
    return {.payload = {.capabilities = capabilities_of(parameters.options)}};
  if (models.empty()) reject("the request has no model");
  if (parameters.operation == Operation::build) return build(models.front(), parameters.options);
  if (parameters.operation == Operation::run) return run(models.front(), parameters);
  if (parameters.operation == Operation::check) return check_outputs(models.front(), parameters);
  if (parameters.operation == Operation::bench)
    return {{{bench(models.front(), parameters.options, parameters.measure)}}};
  std::vector<Job> jobs;
  for (const Model& model : models) jobs.push_back({model, parameters.options, parameters.measure});
  return {compare(jobs, parameters.compare, parameters.options.observer)};
}

}  // namespace trtdyno::worker
