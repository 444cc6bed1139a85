#include "trtexec/builder_flags.hpp"

#include <cctype>

#include "backends/tensorrt/vocabulary.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/units.hpp"
#include "data/shape_grammar.hpp"
#include "operations/trtexec/flags.hpp"

namespace trtdyno::cli::trtexec {
namespace {

/// "dlaSRAM" is one of "DLA_MANAGED_SRAM" and its fellows.
std::string word_among(const Host& host, const std::string& type, const std::string& name) {
  const auto letters = [](std::string text) {
    std::erase_if(text, [](unsigned char c) { return std::isalnum(c) == 0; });
    return lowercase(text);
  };
  const std::map<std::string, std::string> odd{{"dlaSRAM", "dla-managed-sram"},
                                               {"tacticSharedMem", "tactic-shared-memory"},
                                               {"ampere+", "ampere-plus"}};
  for (const std::string& member : host.trt != nullptr ? host.trt->offer.members(type) : Names()) {
    if (letters(member) == letters(name) ||
        trtdyno::trtexec::preview_name(tensorrt::word_for(member)) == name)
      return tensorrt::word_for(member);
  }
  return odd.contains(name) ? odd.at(name) : name;
}

std::map<std::string, bool> switches_in(const Flags& flags, const std::string& name,
                                        const Host& host, const std::string& type) {
  std::map<std::string, bool> switches;
  for (const std::string& entry : flags.list(name)) {
    if (!entry.starts_with('+') && !entry.starts_with('-'))
      reject("--{}: each name needs + or - before it, got {}", name, quote(entry));
    switches[word_among(host, type, entry.substr(1))] = entry.starts_with('+');
  }
  return switches;
}

BuilderOptions builder_for(const Flags& flags, const Host& host) {
  BuilderOptions builder{
      .tf32 = !flags.has("noTF32"),
      .sparsity = flags.text("sparsity") == "enable",
      .direct_io = flags.has("directIO"),
      .tactic_sources = switches_in(flags, "tacticSources", host, "TacticSource"),
      .preview_features = switches_in(flags, "preview", host, "PreviewFeature"),
      .profiling_verbosity = flags.text("profilingVerbosity"),
      .version_compatible = flags.has("versionCompatible"),
      .exclude_lean_runtime = flags.has("excludeLeanRuntime"),
      .gpu_fallback = flags.has("allowGPUFallback")};
  if (flags.has("sparsity"))
    require_choice("--sparsity", flags.text("sparsity"), {"enable", "disable"});
  if (flags.has("builderOptimizationLevel"))
    builder.optimization_level = flags.count("builderOptimizationLevel", 0);
  if (const std::string level = flags.text("hardwareCompatibilityLevel");
      !level.empty() && level != "none")
    builder.hardware_compatibility = word_among(host, "HardwareCompatibilityLevel", level);
  std::string& verbosity = builder.profiling_verbosity;
  if (verbosity == "verbose") verbosity = "detailed";
  if (verbosity == "layer_names_only" || verbosity == "default" ||
      (verbosity.empty() && !host.is_onnxruntime()))
    verbosity = "names";
  Names pools = flags.list("memPoolSize");
  if (flags.has("workspace")) pools.push_back("workspace:" + flags.text("workspace"));
  for (const auto& [pool, size] : data::parse_named("--memPoolSize", pools, "workspace:1024"))
    builder.memory_pools[word_among(host, "MemoryPoolType", pool)] =
        parse_bytes("--memPoolSize", to_number(size) ? size + "M" : size);
  return builder;
}

/// -1 leaves the choice to TensorRT.
std::optional<int> count_in(const Flags& flags, const std::string& name) {
  return flags.has(name) && flags.text(name) != "-1" ? std::optional(flags.count(name, 0))
                                                     : std::nullopt;
}

void add_tactics(const Flags& flags, const Host& host, BuilderOptions& builder) {
  builder.timing_iterations = count_in(flags, "avgTiming");
  builder.max_aux_streams = count_in(flags, "maxAuxStreams");
  builder.max_tactics = count_in(flags, "maxTactics");
  builder.tiling_level = count_in(flags, "tilingOptimizationLevel");
  builder.tiling_l2_bytes = count_in(flags, "l2LimitForTiling");
  if (flags.has("runtimePlatform") && flags.text("runtimePlatform") != "SameAsBuild")
    builder.runtime_platform = word_among(host, "RuntimePlatform", flags.text("runtimePlatform"));
  for (const auto& [layer, device] :
       data::parse_named("--layerDeviceTypes", flags.all("layerDeviceTypes"), "conv1:GPU"))
    builder.layer_devices[layer] = lowercase(device);
  for (const auto& [theirs, ours] : {std::pair{"noCompilationCache", "disable-compilation-cache"},
                                     {"errorOnTimingCacheMiss", "error-on-timing-cache-miss"},
                                     {"monitorMemory", "monitor-memory"},
                                     {"distributiveIndependence", "distributive-independence"}}) {
    if (flags.has(theirs)) builder.flags[ours] = true;
  }
}

void add_contents(const Flags& flags, BuilderOptions& builder) {
  builder.refittable = flags.has("refit") || flags.has("stripAllWeights");
  builder.strip_weights = flags.has("stripWeights") || flags.has("stripAllWeights");
  builder.weight_streaming = flags.has("allowWeightStreaming");
  builder.embedded_plugins = flags.all("setPluginsToSerialize");
  builder.embed_parsed_plugins = !flags.has("ignoreParsedPluginLibs");
}

void add_parsing(const Flags& flags, Recipe& recipe) {
  if (flags.has("pluginInstanceNorm")) recipe.parse.instance_norm = "plugin";
  for (const auto& [theirs, ours] :
       {std::pair{"uint8AsymmetricQuantizationDLA", "enable-uint8-and-asymmetric-quantization-dla"},
        {"adjustForDLA", "adjust-for-dla"},
        {"enablePluginOverride", "enable-plugin-override"}}) {
    if (flags.has(theirs)) recipe.parse.flags[ours] = true;
  }
  if (flags.has("markDebug"))
    recipe.edits.debug_tensors = data::parse_names("--markDebug", flags.text("markDebug"));
  recipe.edits.debug_unfused = flags.has("markUnfusedTensorsAsDebugTensors");
}

}  // namespace

Recipe recipe_for(const Flags& flags, const Host& host) {
  Recipe recipe{.builder = builder_for(flags, host)};
  add_tactics(flags, host, recipe.builder);
  add_contents(flags, recipe.builder);
  add_parsing(flags, recipe);
  return recipe;
}

}  // namespace trtdyno::cli::trtexec
