#include "prepare/build_plan.hpp"

#include "backends/selection.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/system.hpp"
#include "prepare/best.hpp"
#include "prepare/checks.hpp"
#include "prepare/engine_cache.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/network_builder.hpp"

namespace trtdyno::prepare {
namespace {

std::string cache_key(const runtime::Backend& backend, const Model& model, Recipe recipe,
                      const Lowering& lowering, const std::vector<Profile>& profiles) {
  recipe.builder.profiles = profiles;
  // The lowering's fingerprint has their contents.
  if (!recipe.calibration.data.empty()) recipe.calibration.data = "given";
  const Json parts{trtdyno_version(), runtime::data_of(model).identity().hash,
                   runtime::options_of(recipe), backend.fingerprint(recipe),
                   lowering.fingerprint()};
  return content_hash({std::as_bytes(std::span<const std::uint8_t>(Json::to_cbor(parts)))});
}

/// The same engine, with a manifest that names the files that were given this time.
Model relabel(const Model& cached, const Model& source, const Recipe& recipe) {
  const runtime::ModelData& data = runtime::data_of(cached);
  std::optional<runtime::Manifest> manifest = data.manifest;
  if (manifest) manifest->source = runtime::data_of(source).identity();
  if (manifest && manifest->options.contains("calib"))
    manifest->options["calib"] = recipe.calibration.data;
  return runtime::model_of_plan(data.bytes, std::move(manifest));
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
  refuse(!options.cache.runtime_cache.empty(), "--runtime-cache");
}

const graph::OnnxModel& source_of(const Model& model) {
  const runtime::ModelData& data = runtime::data_of(model);
  if (!data.onnx) reject("{} is already an engine; give the ONNX model", data.label());
  return *data.onnx;
}

}  // namespace

Lowering lower_for(const runtime::Backend& backend, const std::shared_ptr<Calibrator>& calibrator,
                   const Options& options, const Reporter& reporter) {
  Lowering lowering(calibrator, options, backend.capabilities(), reporter);
  backend.check(lowering.rest(), &source_of(calibrator->model()));
  return lowering;
}

Lowering lower_for(const runtime::Backend& backend, const Model& model, const Options& options,
                   const Reporter& reporter) {
  return lower_for(backend, std::make_shared<Calibrator>(model, options, reporter), options,
                   reporter);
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
    return {relabel(*cached, model, options.recipe), "hit", ms_since(start)};
  }

  NetworkBuilder builder(backend, model, options, reporter, &lowering);
  const Model plan = builder.build();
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

BuiltPlan build_only(const Model& model, const Options& options, const Reporter& reporter) {
  check_only_building(options);
  const data::InputPlan inputs = plan_inputs(source_of(model).signature, options, reporter);
  const auto backend = open_builder(&model, options, reporter);
  const auto calibrator = std::make_shared<Calibrator>(model, options, reporter);
  Options chosen = options;
  if (options.recipe.precision == "best") {
    chosen.backend.name = backend->identity().name;
    chosen = choose_best(calibrator, chosen, reporter);
  }
  BuiltPlan built = build_plan(backend, model, chosen,
                               lower_for(*backend, calibrator, chosen, reporter), inputs, reporter);
  if (const auto& manifest = runtime::data_of(built.plan).manifest)
    warn_of_precision(manifest->precision, reporter);
  return built;
}

}  // namespace trtdyno::prepare
