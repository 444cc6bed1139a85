#include "prepare/build_plan.hpp"

#include "backends/selection.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/system.hpp"
#include "prepare/aim.hpp"
#include "prepare/best.hpp"
#include "prepare/checks.hpp"
#include "prepare/decoding.hpp"
#include "prepare/engine_cache.hpp"
#include "prepare/free_batch.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/load.hpp"
#include "prepare/network_builder.hpp"
#include "prepare/outcome.hpp"
#include "prepare/real_inputs.hpp"
#include "prepare/rewrite_check.hpp"

namespace trtdyno::prepare {
namespace {

std::string cache_key(const runtime::Backend& backend, const Model& model, Recipe recipe,
                      const Lowering& lowering, const std::vector<Profile>& profiles) {
  recipe.builder.profiles = profiles;
  // The lowering's fingerprint has their contents.
  if (!recipe.calibration.data.empty()) recipe.calibration.data = "given";
  const Json parts{source_identity(), runtime::data_of(model).identity().hash,
                   runtime::options_of(recipe), backend.fingerprint(recipe),
                   lowering.fingerprint()};
  return content_hash({std::as_bytes(std::span<const std::uint8_t>(Json::to_cbor(parts)))});
}

/// The same engine, with a manifest that names the files that were given this time.
Model relabel(const Model& cached, const Model& source, const Recipe& recipe,
              const Lowering& lowering) {
  const runtime::ModelData& data = runtime::data_of(cached);
  runtime::Manifest manifest = data.manifest.value_or(runtime::Manifest{});
  manifest.source = runtime::data_of(source).identity();
  manifest.provenance =
      provenance_of(source, manifest.precision, lowering.preprocessing(), manifest.rewrites);
  if (manifest.options.contains("calib")) manifest.options["calib"] = recipe.calibration.data;
  return runtime::model_of_plan(data.bytes, std::move(manifest));
}

/// With the verdict on the engine itself, where this machine can run it.
Model with_engine_checked(const Model& plan, std::shared_ptr<runtime::Backend> backend,
                          const Options& options, const Lowering& lowering,
                          const Reporter& reporter) {
  const runtime::ModelData& built = runtime::data_of(plan);
  if (!built.manifest || !needs_engine_check(lowering, built.manifest->precision)) return plan;
  std::shared_ptr<EngineData> loaded;
  try {
    if (backend->capabilities().device.uuid.empty()) {
      Options running{options.backend};
      running.backend.name = backend->identity().name;
      backend = backends::open_backend(running, backends::Purpose::run, &built, reporter.quiet());
    }
    loaded = start_loading(backend, built, reporter.quiet());
    load(*loaded, plan, {.trusted = true, .source = lowering.calibrator()->model()});
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    reporter.log(fmt::format("the engine itself is not checked: {}", error.what()));
    return plan;
  }
  runtime::Manifest manifest = *built.manifest;
  add_engine_check(manifest.precision, detail::Access::wrap<Engine>(loaded), lowering, reporter);
  return runtime::model_of_plan(built.bytes, std::move(manifest));
}

bool same_profiles(const std::vector<Profile>& a, const std::vector<Profile>& b) {
  return Json(a) == Json(b);
}

void check_only_building(const Options& options) {
  const auto refuse = [](bool given, std::string_view option) {
    if (given) reject("{} applies to running an engine, not to building one; leave it out", option);
  };
  refuse(options.load.profile != 0, "--use-profile");
  refuse(options.load.allow_host_code, "--allow-host-code");
  refuse(!options.load.lean_runtime.empty(), "--lean-runtime");
  refuse(!options.load.refit.empty(), "--refit");
  refuse(!options.load.weight_budget.empty(), "--weight-budget");
  refuse(!options.cache.runtime_cache.empty(), "--runtime-cache");
}

const graph::OnnxModel& source_of(const Model& model) {
  const runtime::ModelData& data = runtime::data_of(model);
  if (!data.onnx) reject("{} is already an engine; give the ONNX model", data.label());
  return *data.onnx;
}

}  // namespace

Lowering lower_for(const runtime::Backend& backend, const std::shared_ptr<Calibrator>& calibrator,
                   const Options& options, const Reporter& reporter, Use use) {
  Lowering lowering(calibrator, options, backend.capabilities(), reporter, use);
  backend.check(lowering.rest(), &source_of(calibrator->model()));
  return lowering;
}

Lowering lower_for(const runtime::Backend& backend, const Model& model, const Options& options,
                   const Reporter& reporter, Use use, const std::vector<Profile>& profiles) {
  rewrite::Aim aim =
      use == Use::stand_in ? rewrite::Aim{} : aim_for(model, options, backend, profiles);
  return lower_for(backend, std::make_shared<Calibrator>(model, options, reporter, std::move(aim)),
                   options, reporter, use);
}

Result result_of(const BuiltPlan& built) {
  const auto manifest = runtime::data_of(built.plan).manifest.value_or(runtime::Manifest{});
  const std::string name = name_for(manifest.source.path);
  return {.id = name,
          .name = name,
          .model = manifest.source,
          .backend = manifest.backend,
          .precision = manifest.precision,
          .recipe = manifest.options,
          .engine_cache = built.cache,
          .wall_ms = {.build = built.ms},
          .rewrites = manifest.rewrites};
}

BuiltPlan build_plan(const std::shared_ptr<runtime::Backend>& backend, const Model& model,
                     const Options& options, const Lowering& lowering,
                     const data::InputPlan& inputs, const Reporter& reporter) {
  const Nanos start = now();
  const EngineCache cache = EngineCache::standard();
  const bool cacheable = options.cache.engines && !runtime::has_callbacks(options.recipe);
  // Who names a new cache file expects to find it filled afterwards, and only a build does that.
  const auto is_filled = [](const fs::path& file) { return file.empty() || path_exists(file); };
  const bool looks_up = cacheable && !options.cache.fresh &&
                        is_filled(options.cache.timing_cache) &&
                        is_filled(options.recipe.calibration.cache);
  const std::string key =
      cacheable ? cache_key(*backend, model, options.recipe, lowering, inputs.profiles()) : "";
  if (const auto cached =
          looks_up ? cache.find(key, runtime::data_of(model).identity().hash) : std::nullopt) {
    reporter.note("cached-engine", "the engine comes from the cache (--fresh builds it again)");
    const auto manifest = runtime::data_of(*cached).manifest.value_or(runtime::Manifest{});
    for (const Diagnostic& warning : manifest.warnings) reporter.report(warning);
    return {relabel(*cached, model, options.recipe, lowering), "hit", ms_since(start)};
  }

  NetworkBuilder builder(backend, model, options, reporter, &lowering);
  const Model plan =
      relabel(with_engine_checked(builder.build(), backend, options, lowering, reporter), model,
              options.recipe, lowering);
  const double ms = ms_since(start);
  // The parser may have found a shape tensor, whose values the key then lacks.
  const bool keyed = cacheable && same_profiles(builder.profiles(), inputs.profiles());
  if (keyed) cache.store(key, plan, reporter);
  return {plan, keyed && looks_up ? "miss" : "bypassed", ms};
}

std::shared_ptr<runtime::Backend> open_builder(const Model* model, const Options& options,
                                               const Reporter& reporter) {
  const graph::OnnxModel* const onnx = model != nullptr ? &source_of(*model) : nullptr;
  check_only_building(options);
  check_recipe(options, onnx);
  auto backend = backends::open_backend(options, backends::Purpose::build, nullptr, reporter);
  if (onnx == nullptr) backend->check(options.recipe, onnx);
  return backend;
}

BuiltPlan build_only(const Model& given, Options options, const Reporter& reporter, Use use) {
  check_only_building(options);
  const Model model = with_batch_freed(given, options, reporter);
  options = read_real_inputs(model, source_of(model).signature, options, reporter).options;
  if (const auto steps = decoder_profile(source_of(model).signature, options);
      steps && options.recipe.builder.profiles.empty())
    options.recipe.builder.profiles = {*steps};
  const data::InputPlan inputs = plan_inputs(source_of(model).signature, options, reporter);
  const auto backend = open_builder(&model, options, reporter);
  auto calibrator = std::make_shared<Calibrator>(
      model, options, reporter,
      use == Use::stand_in ? rewrite::Aim{} : aim_for(model, options, *backend, inputs.profiles()));
  Options chosen = options;
  if (options.recipe.precision == "best") {
    chosen.backend.name = backend->identity().name;
    chosen = choose_best(calibrator, chosen, reporter);
  }
  BuiltPlan built =
      build_plan(backend, model, chosen, lower_for(*backend, calibrator, chosen, reporter, use),
                 inputs, reporter);
  const Result result = result_of(built);
  if (use == Use::deliver) require_no_mismatch(result, reporter);
  warn_of_rewrites(result.rewrites, reporter);
  warn_of_precision(result.precision, reporter);
  return built;
}

}  // namespace trtdyno::prepare
