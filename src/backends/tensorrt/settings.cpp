#include "backends/tensorrt/settings.hpp"

#include <array>
#include <span>

#include "backends/tensorrt/vocabulary.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/names.hpp"

namespace trtdyno::tensorrt {
namespace {

constexpr int kHighestLevel = 5;

/// Flags that more than the builder has to know of, and the options that set them.
using FlagOption = std::pair<std::string_view, std::string_view>;
constexpr auto kBuilderFlagOptions = std::to_array<FlagOption>({
    {"FP16 BF16 INT8 FP8 INT4 FP4", "--precision"},
    {"TF32", "--no-tf32"},
    {"SPARSE_WEIGHTS", "--sparsity"},
    {"DIRECT_IO", "--direct-io"},
    {"GPU_FALLBACK", "--gpu-fallback"},
    {"VERSION_COMPATIBLE", "--version-compatible"},
    {"EXCLUDE_LEAN_RUNTIME", "--exclude-lean-runtime"},
    {"REFIT REFIT_IDENTICAL", "--refittable"},
    {"STRIP_PLAN WEIGHTLESS", "--strip-weights"},
    {"WEIGHT_STREAMING", "--weight-streaming"},
    {"OBEY_PRECISION_CONSTRAINTS", "--layer-precision"},
});
constexpr auto kParserFlagOptions = std::to_array<FlagOption>({
    {"NATIVE_INSTANCENORM", "--instance-norm"},
    {"REPORT_CAPABILITY_DLA", "--dla-core without --gpu-fallback"},
});

void require_no_option_for(std::span<const FlagOption> options, std::string_view given,
                           const std::string& flag) {
  for (const auto& [flags, option] : options) {
    if (holds(split(flags, " "), flag))
      reject("{} {}: use {} for that", given, word_for(flag), option);
  }
}

template <class Value>
std::map<std::string, Value> by_enumerator(const Installation& trt, std::string_view option,
                                           const std::string& type,
                                           const std::map<std::string, Value>& by_word) {
  std::map<std::string, Value> values;
  for (const auto& [word, value] : by_word) values[enumerator_for(trt, option, type, word)] = value;
  return values;
}

auto builder_flags(const Installation& trt, const BuilderOptions& options, const Typing& typing) {
  decltype(BuilderSettings::flags) flags;
  const auto set = [&](bool wanted, const std::string& flag, std::string_view option,
                       bool value = true) {
    if (!wanted) return;
    require_offer(trt, trt.offer.has("BuilderFlag", flag), option, "leave it out");
    flags.emplace_back(flag, value);
  };
  for (const std::string& flag : typing.flags) flags.emplace_back(flag, true);
  set(!options.tf32, "TF32", "--no-tf32", false);
  set(options.sparsity, "SPARSE_WEIGHTS", "--sparsity");
  set(options.direct_io, "DIRECT_IO", "--direct-io");
  set(options.gpu_fallback, "GPU_FALLBACK", "--gpu-fallback");
  set(options.version_compatible, "VERSION_COMPATIBLE", "--version-compatible");
  set(options.exclude_lean_runtime, "EXCLUDE_LEAN_RUNTIME", "--exclude-lean-runtime");
  set(options.refittable, "REFIT", "--refittable");
  set(options.strip_weights, "STRIP_PLAN", "--strip-weights");
  set(options.weight_streaming, "WEIGHT_STREAMING", "--weight-streaming");
  for (const auto& [flag, on] :
       by_enumerator(trt, "--builder-flag", "BuilderFlag", options.flags)) {
    require_no_option_for(kBuilderFlagOptions, "--builder-flag", flag);
    flags.emplace_back(flag, on);
  }
  return flags;
}

std::map<std::string, std::int64_t> builder_numbers(const Installation& trt,
                                                    const BuilderOptions& options) {
  std::map<std::string, std::int64_t> numbers;
  const auto set = [&](std::optional<std::int64_t> value, const char* name,
                       std::string_view option) {
    if (!value) return;
    require_offer(trt, holds(trt.offer.numbers, name), option, "leave it out");
    numbers[name] = *value;
  };
  set(options.timing_iterations, "avg_timing_iterations", "--timing-iterations");
  set(options.max_aux_streams, "max_aux_streams", "--max-aux-streams");
  set(options.max_tactics, "max_num_tactics", "--max-tactics");
  set(options.tiling_level, "tiling_optimization_level", "--tiling-level");
  set(options.tiling_l2_bytes, "l2_limit_for_tiling", "--tiling-l2-bytes");
  return numbers;
}

void check_contents(const Installation& trt, const BuilderOptions& options, const Typing& typing) {
  if (options.weight_streaming) {
    require_offer(trt, trt.offer.weight_budget, "--weight-streaming", "use TensorRT 10.1 or later");
    if (!typing.strong)
      reject("--weight-streaming needs a strongly typed network; add --strongly-typed");
  }
  if (!options.embed_parsed_plugins && !options.version_compatible)
    reject("--no-parsed-plugins only applies with --version-compatible; add that, or leave it out");
  for (const std::string& library : options.embedded_plugins) {
    require_offer(trt, trt.offer.dynamic_plugins, "--embed-plugin", "use TensorRT 8.6 or later");
    if (!path_exists(library)) reject("--embed-plugin: {} does not exist", quote(library));
  }
}

std::string profiling_verbosity(const std::string& word) {
  if (word.empty()) return "DETAILED";
  require_choice("--profiling-verbosity", word, {"detailed", "names", "none"});
  return word == "names" ? "LAYER_NAMES_ONLY" : uppercase(word);
}

void check_combinations(const BuilderOptions& options, bool dla) {
  if (options.exclude_lean_runtime && !options.version_compatible) {
    reject(
        "--exclude-lean-runtime only applies with --version-compatible; add that, or leave it out");
  }
  if (options.gpu_fallback && !dla)
    reject("--gpu-fallback only applies with --dla-core; add that, or leave it out");
  for (const auto& [layer, device] : options.layer_devices) {
    require_choice("--layer-device", device, {"gpu", "dla"});
    if (!dla) reject("--layer-device only applies with --dla-core; add that, or leave it out");
  }
  for (const auto& [pool, limit] : options.memory_pools) {
    if (!dla && word_for(pool).starts_with("dla"))
      reject("--memory-pool {} only applies with --dla-core", pool);
  }
  if (const int level = options.optimization_level.value_or(0);
      level < 0 || level > kHighestLevel) {
    reject("--opt-level: expected 0 to {}, got {}", kHighestLevel, level);
  }
}

std::map<std::string, bool> instance_norm_flags(const Installation& trt, const Recipe& recipe) {
  const std::string& choice = recipe.parse.instance_norm;
  const bool has_flag = trt.offer.has("OnnxParserFlag", "NATIVE_INSTANCENORM");
  // A plugin would tie a portable engine to this release's plugin library.
  const bool portable =
      recipe.builder.version_compatible || !recipe.builder.hardware_compatibility.empty();
  if (choice.empty())
    return portable && has_flag ? std::map<std::string, bool>{{"NATIVE_INSTANCENORM", true}}
                                : std::map<std::string, bool>{};
  require_choice("--instance-norm", choice, {"native", "plugin"});
  const bool native = choice == "native";
  require_offer(trt, native ? has_flag : !trt.release.plugins_file().empty(),
                "--instance-norm " + choice, "leave it out");
  if (!has_flag) return {};
  return {{"NATIVE_INSTANCENORM", native}};
}

}  // namespace

Names network_flags(const Installation& trt, const Typing& typing) {
  Names flags;
  for (const auto& [flag, wanted] :
       {std::pair{"EXPLICIT_BATCH", trt.release.major == 8}, {"STRONGLY_TYPED", typing.strong}}) {
    if (wanted && trt.offer.has("NetworkDefinitionCreationFlag", flag)) flags.emplace_back(flag);
  }
  return flags;
}

std::map<std::string, bool> parser_flags(const Installation& trt, const Recipe& recipe) {
  auto flags = by_enumerator(trt, "--parser-flag", "OnnxParserFlag", recipe.parse.flags);
  for (const auto& [flag, on] : flags)
    require_no_option_for(kParserFlagOptions, "--parser-flag", flag);
  flags.merge(instance_norm_flags(trt, recipe));
  return flags;
}

void warn_of_idle_options(const Release& release, const Recipe& recipe, const Reporter& reporter) {
  if (!release.rtx()) return;
  const BuilderOptions& options = recipe.builder;
  if (!recipe.edits.debug_tensors.empty())
    reporter.warn("idle-option",
                  "{option} is passed on, but TensorRT-RTX 1.6 was seen not to return named "
                  "tensors; use --mark-output or --debug-unfused",
                  fmt::arg("option", "--debug-tensor"));
  for (const auto& [given, option] : {std::pair{options.sparsity, "--sparsity"},
                                      {options.direct_io, "--direct-io"},
                                      {!options.tactic_sources.empty(), "--tactic-source"}}) {
    if (given)
      reporter.warn("idle-option",
                    "{option} is passed on, but TensorRT-RTX 1.6 builds the same engine without it",
                    fmt::arg("option", option));
  }
  if (!options.tf32)
    reporter.warn("idle-option",
                  "{option} is passed on, but TensorRT-RTX 1.6 was seen to multiply matrices in "
                  "TF32 regardless; check the outputs",
                  fmt::arg("option", "--no-tf32"));
}

BuilderSettings builder_settings(const Installation& trt, const BuilderOptions& options,
                                 const Typing& typing, std::optional<int> dla_core) {
  check_combinations(options, dla_core.has_value());
  check_contents(trt, options, typing);
  if (options.optimization_level) {
    require_offer(trt, trt.offer.optimization_level, "--opt-level",
                  "leave it out, or use TensorRT 8.6");
  }
  if (options.on_config)
    require_offer(trt, trt.offer.live_objects, "C++ callbacks through Python",
                  "use the native driver");
  BuilderSettings settings{
      .flags = builder_flags(trt, options, typing),
      .memory_pools = by_enumerator(trt, "--memory-pool", "MemoryPoolType", options.memory_pools),
      .tactic_sources =
          by_enumerator(trt, "--tactic-source", "TacticSource", options.tactic_sources),
      .preview_features =
          by_enumerator(trt, "--preview", "PreviewFeature", options.preview_features),
      .optimization_level = options.optimization_level,
      .profiling_verbosity = profiling_verbosity(options.profiling_verbosity),
      .dla_core = dla_core,
      .numbers = builder_numbers(trt, options),
      .embedded_plugins = options.embedded_plugins};
  if (!options.runtime_platform.empty())
    settings.runtime_platform =
        enumerator_for(trt, "--runtime-platform", "RuntimePlatform", options.runtime_platform);
  if (!options.hardware_compatibility.empty()) {
    require_offer(trt, !trt.release.rtx(), "--hardware-compatible",
                  "its engines are portable, and --target-gpu narrows them");
    settings.hardware_compatibility = enumerator_for(
        trt, "--hardware-compatible", "HardwareCompatibilityLevel", options.hardware_compatibility);
  }
  for (const std::string& gpu : options.target_gpus) {
    settings.compute_capabilities.push_back(
        enumerator_for(trt, "--target-gpu", "ComputeCapability", gpu));
  }
  return settings;
}

}  // namespace trtdyno::tensorrt
