#include "spellings.hpp"

#include <fmt/format.h>

#include <array>
#include <regex>
#include <utility>

namespace trtdyno::cli {
namespace {

/// Their flags, without the dashes, and ours.
constexpr auto kSpellings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"onnx loadEngine trt", "MODEL, with no flag"},
    {"saveEngine skipInference buildOnly", "trtdyno build MODEL -o FILE"},
    {"shapes input-shapes", "--shape"},
    {"minShapes optShapes maxShapes trt-min-shapes trt-opt-shapes trt-max-shapes", "--profile"},
    {"useProfile", "--use-profile"},
    {"fp16", "--precision fp16"},
    {"bf16", "--precision bf16"},
    {"int8", "--precision int8"},
    {"fp8", "--precision fp8"},
    {"int4", "--precision int4"},
    {"best", "--precision best"},
    {"noTF32", "--no-tf32"},
    {"stronglyTyped", "--strongly-typed"},
    {"calib calibration-cache", "--calib-cache"},
    {"layerPrecisions layer-precisions", "--layer-precision"},
    {"layerOutputTypes", "--tensor-type"},
    {"inputIOFormats outputIOFormats", "--tensor-format"},
    {"layerDeviceTypes", "--layer-device"},
    {"memPoolSize workspace pool-limit", "--memory-pool"},
    {"builderOptimizationLevel builder-optimization-level", "--opt-level"},
    {"timingCacheFile load-timing-cache save-timing-cache", "--timing-cache"},
    {"profilingVerbosity nvtxMode", "--profiling-verbosity"},
    {"tacticSources tactic-sources", "--tactic-source"},
    {"directIO", "--direct-io"},
    {"versionCompatible vc", "--version-compatible"},
    {"excludeLeanRuntime", "--exclude-lean-runtime"},
    {"leanDLLPath", "--lean-runtime"},
    {"hardwareCompatibilityLevel", "--hardware-compatible"},
    {"runtimePlatform", "--runtime-platform"},
    {"staticPlugins plugins", "--plugin"},
    {"dynamicPlugins", "--dynamic-plugin"},
    {"setPluginsToSerialize", "--embed-plugin"},
    {"ignoreParsedPluginLibs", "--no-parsed-plugins"},
    {"refit", "--refittable"},
    {"stripWeights stripAllWeights weightless", "--strip-weights"},
    {"refitFromOnnx", "--refit"},
    {"allowWeightStreaming", "--weight-streaming"},
    {"weightStreamingBudget", "--weight-budget"},
    {"avgTiming", "--timing-iterations"},
    {"maxAuxStreams", "--max-aux-streams"},
    {"maxTactics", "--max-tactics"},
    {"tilingOptimizationLevel", "--tiling-level"},
    {"l2LimitForTiling", "--tiling-l2-bytes"},
    {"noCompilationCache errorOnTimingCacheMiss monitorMemory distributiveIndependence",
     "--builder-flag"},
    {"uint8AsymmetricQuantizationDLA adjustForDLA enablePluginOverride", "--parser-flag"},
    {"pluginInstanceNorm pi", "--instance-norm plugin"},
    {"markDebug", "--debug-tensor"},
    {"markUnfusedTensorsAsDebugTensors", "--debug-unfused"},
    {"useDLACore use-dla", "--dla-core"},
    {"allowGPUFallback allow-gpu-fallback", "--gpu-fallback"},
    {"loadInputs load-inputs", "--input"},
    {"warmUp warm-up", "--warmup"},
    {"includeDataTransfers", "--copies"},
    {"useCudaGraph", "--cuda-graph"},
    {"noCudaGraph", "--no-cuda-graph"},
    {"infStreams", "--streams"},
    {"dumpProfile exportProfile", "--profile-layers"},
    {"dumpLayerInfo exportLayerInfo", "trtdyno inspect ENGINE"},
    {"exportOutput save-outputs", "trtdyno run MODEL -o FILE"},
    {"exportTimes", "--json"},
    {"onnxrt", "trtdyno check MODEL"},
    {"trt-outputs", "--mark-output"},
    {"fold-constants", "--rewrite all"},
});

}  // namespace

std::string our_spelling(const std::string& flag) {
  const std::string name = flag.substr(std::min(flag.find_first_not_of('-'), flag.size()));
  for (const auto& [theirs, ours] : kSpellings) {
    if (holds(split(theirs, " "), name)) return std::string(ours);
  }
  return "";
}

std::string with_typed_flags(std::string message, const Names& typed) {
  for (const std::string& word : typed) {
    const std::string flag = word.substr(0, word.find('='));
    const std::string ours = our_spelling(flag);
    if (!ours.starts_with("--")) continue;
    const Names parts = split(ours, " ");
    std::string pattern = parts[0] + R"((?![-\w]))";
    if (parts.size() > 1) pattern += fmt::format(R"(( (\w+\+)*{}[+\w]*|(?! \w*\d)))", parts[1]);
    message = std::regex_replace(message, std::regex(pattern), flag);
  }
  return message;
}

}  // namespace trtdyno::cli
