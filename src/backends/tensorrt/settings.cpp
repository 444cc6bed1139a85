#include "backends/tensorrt/settings.hpp"

#include "backends/tensorrt/vocabulary.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"

namespace trtdyno::tensorrt {
namespace {

constexpr int kHighestLevel = 5;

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
  return flags;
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
  for (const auto& [pool, limit] : options.memory_pools) {
    if (!dla && word_for(pool).starts_with("dla"))
      reject("--memory-pool {} only applies with --dla-core", pool);
  }
  if (const int level = options.optimization_level.value_or(0);
      level < 0 || level > kHighestLevel) {
    reject("--opt-level: expected 0 to {}, got {}", kHighestLevel, level);
  }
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
      .dla_core = dla_core};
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
