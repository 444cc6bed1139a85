#include "backends/tensorrt/backend.hpp"

#include "backends/tensorrt/edits.hpp"
#include "backends/tensorrt/engine.hpp"
#include "backends/tensorrt/failures.hpp"
#include "backends/tensorrt/network.hpp"
#include "backends/tensorrt/plugins.hpp"
#include "backends/tensorrt/settings.hpp"
#include "backends/tensorrt/vocabulary.hpp"
#include "backends/tensorrt/weights.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/shared_library.hpp"
#include "core/units.hpp"

namespace trtdyno::tensorrt {
namespace {

bool built_for_one_gpu(const Release& release, const Recipe& recipe) {
  return !release.builds_without_gpu() || holds(recipe.builder.target_gpus, "current");
}

const cuda::Device* choose_device(const Release& release, bool to_run, const Options& options) {
  if (!to_run && !options.backend.device && !built_for_one_gpu(release, options.recipe))
    return nullptr;
  try {
    return &cuda::find_device(options.backend.device);
  } catch (const BackendError& error) {
    fail("{} needs an NVIDIA GPU to {}: {}", release.title(), to_run ? "load an engine" : "build",
         error.what());
  }
}

void check_options(Installation& trt, const Options& options) {
  require_offer(trt, options.cache.timing_cache.empty() || trt.release.uses_timing_cache(),
                "--timing-cache", "use --runtime-cache");
  require_offer(trt, options.cache.runtime_cache.empty() || trt.offer.runtime_cache,
                "--runtime-cache", "use --timing-cache");
  require_offer(trt, !options.load.allow_host_code || trt.offer.host_code, "--allow-host-code",
                "leave it out");
  if (const fs::path& lean = options.load.lean_runtime; !lean.empty()) {
    require_offer(trt, trt.offer.host_code && !trt.release.rtx(), "--lean-runtime", "leave it out");
    if (!path_exists(lean)) reject("--lean-runtime: {} does not exist", quote(lean.string()));
  }
  check_weight_options(trt, options.load);
  if (const auto core = options.backend.dla_core) {
    require_offer(trt, trt.release.dla_usable(), "--dla-core", "use TensorRT 8 or 10 on a Jetson");
    if (const int cores = trt.driver->dla_cores(); *core < 0 || *core >= cores) {
      reject("--dla-core {}: this machine has {}", *core,
             plural(static_cast<std::size_t>(cores), "DLA core"));
    }
  }
}

std::string hash_of_library(const fs::path& library) {
  return content_hash(
      {map_file(path_exists(library) ? library : SharedLibrary(library).path()).view()});
}

class TrtBackend final : public runtime::Backend {
 public:
  explicit TrtBackend(BackendState state) : state_(std::move(state)), trt_(*state_.trt) {}

  BackendIdentity identity() const override {
    return {.name = trt_.release.backend(),
            .version = trt_.release.version(),
            .driver = trt_.driver_name,
            .library = trt_.driver->library_path(),
            .device = state_.device != nullptr ? state_.device->name : ""};
  }

  runtime::Capabilities capabilities() const override {
    return {.gpu = true,
            .builds_plans = true,
            .profiles_layers = true,
            .device = cuda::identity_of(state_.device),
            .compute_capability =
                state_.device != nullptr ? to_number(state_.device->capability).value_or(0) : 0,
            .has_precision_flags = trt_.offer.weak_typing(),
            .has_strong_typing = !trt_.offer.weak_typing() ||
                                 trt_.offer.has("NetworkDefinitionCreationFlag", "STRONGLY_TYPED"),
            .uses_timing_cache = trt_.release.uses_timing_cache(),
            .builds_without_gpu = trt_.release.builds_without_gpu(),
            .error_between_processes = runtime::kErrorBetweenProcessesOnGpu,
            .target = trt_.release.target()};
  }

  void check(const Recipe& recipe, const graph::OnnxModel* model) const override {
    const Typing typing = choose_typing(trt_, recipe, model, state_.backend.dla_core.has_value());
    if (state_.backend.dla_core && recipe.precision.empty() && typing.flags.contains("FP16"))
      state_.reporter.note("fp16-for-dla", "building in FP16, since a DLA has no FP32");
    parser_flags(trt_, recipe);
    check_edits(trt_, recipe.edits, typing);
    builder_settings(trt_, recipe.builder, typing, state_.backend.dla_core);
    warn_of_idle_options(trt_.release, recipe, state_.reporter);
  }

  std::string fingerprint(const Recipe& recipe) const override {
    Names parts{trt_.release.title(), fmt::format("dla {}", state_.backend.dla_core.value_or(-1)),
                "tf32 " + environment("NVIDIA_TF32_OVERRIDE")};
    if (const cuda::Device* gpu = state_.device; built_for_one_gpu(trt_.release, recipe)) {
      parts.push_back(fmt::format("{} {} {} {}", gpu->name, gpu->capability, gpu->memory_bytes,
                                  cuda::driver_version()));
    }
    for (const auto* libraries : {&state_.backend.plugins, &state_.backend.dynamic_plugins}) {
      std::ranges::transform(*libraries, std::back_inserter(parts), hash_of_library);
    }
    std::ranges::transform(recipe.builder.embedded_plugins, std::back_inserter(parts),
                           hash_of_library);
    return join(parts, "\n");
  }

  bool has_plugin(const std::string& name) const override {
    const auto entered = state_.enter();
    return trt_.release.takes_custom_operators() && trt_.driver->has_plugin(name);
  }

  std::unique_ptr<runtime::Network> create_network(const graph::OnnxModel* model,
                                                   const Recipe& recipe) override {
    return tensorrt::create_network(state_, model, recipe);
  }

  std::shared_ptr<const runtime::Engine> load(const runtime::ModelData& model,
                                              const runtime::LoadHints& hints) override {
    if (model.plan && model.plan->rtx != trt_.release.rtx()) {
      const Release builder{model.plan->rtx ? Family::rtx : Family::classic};
      reject("{} is an engine of {}, which {} cannot load; use --backend {}", model.label(),
             builder.product(), trt_.release.product(), builder.backend());
    }
    const auto entered = state_.enter();
    const fs::path& lean = state_.load.lean_runtime;
    auto loaded = trt_.driver->load(
        model.bytes, {.dla_core = state_.backend.dla_core,
                      .allow_host_code = state_.load.allow_host_code || hints.trusted,
                      .lean_runtime = lean.empty() ? lean : fs::absolute(lean)});
    if (!loaded)
      explain_load_failure(trt_.release, state_.device->name, model, trt_.log.take_errors());
    load_weights(state_, *loaded, model, hints.source);
    return make_engine(state_, std::move(loaded), hints.onnx_nodes);
  }

  std::shared_ptr<const runtime::Engine> adopt(nvinfer1::ICudaEngine& engine) override {
    require_offer(trt_, trt_.offer.live_objects, "C++ engines through Python",
                  "use the native driver");
    const auto entered = state_.enter();
    return make_engine(state_, trt_.driver->adopt(&engine), {});
  }

  std::shared_ptr<void> keep_kernels() override {
    if (!trt_.offer.runtime_cache || state_.device == nullptr) return nullptr;
    return trt_.kept_kernels.keep(*state_.device);
  }

 private:
  BackendState state_;
  Installation& trt_;
};

}  // namespace

std::shared_ptr<runtime::Backend> open_backend(Family family, bool to_run, const Options& options,
                                               const Reporter& reporter) {
  Installation& trt = find_installation(family, options.backend.driver, options.backend.library);
  const BackendState state{&trt,
                           choose_device(trt.release, to_run, options),
                           options.backend,
                           options.load,
                           options.cache,
                           reporter};
  const auto entered = state.enter();
  if (state.device != nullptr) require_start(trt);
  check_options(trt, options);
  load_plugins(trt, options.backend);
  return std::make_shared<TrtBackend>(state);
}

}  // namespace trtdyno::tensorrt
