#include "trtexec/flags.hpp"

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/units.hpp"
#include "trtexec/refusals.hpp"

namespace trtdyno::cli::trtexec {
namespace {

/// A name that ends in "=" takes a value.
constexpr auto kGroups = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"Model",
      "onnx= saveEngine= loadEngine= skipInference device= verbose staticPlugins= dynamicPlugins= "
      "asyncFileReader getPlanVersionOnly useRuntime= tempdir= help"},
     {"Shapes", "minShapes= optShapes= maxShapes= shapes= profile= useProfile= explicitBatch"},
     {"Precision",
      "noTF32 stronglyTyped sparsity= fp16 bf16 int8 fp8 int4 best calib= precisionConstraints= "
      "layerPrecisions= layerOutputTypes="},
     {"Build",
      "memPoolSize= workspace= builderOptimizationLevel= timingCacheFile= noBuilderCache "
      "profilingVerbosity= tacticSources= preview= directIO "
      "versionCompatible excludeLeanRuntime leanDLLPath= hardwareCompatibilityLevel= useDLACore= "
      "allowGPUFallback inputIOFormats= outputIOFormats= layerDeviceTypes= avgTiming= "
      "maxAuxStreams= maxTactics= tilingOptimizationLevel= l2LimitForTiling= runtimePlatform= "
      "noCompilationCache errorOnTimingCacheMiss monitorMemory distributiveIndependence "
      "pluginInstanceNorm uint8AsymmetricQuantizationDLA adjustForDLA enablePluginOverride "
      "setPluginsToSerialize= ignoreParsedPluginLibs markDebug= markUnfusedTensorsAsDebugTensors"},
     {"Weights",
      "refit stripWeights stripAllWeights refitFromOnnx= allowWeightStreaming "
      "weightStreamingBudget="},
     {"Run",
      "warmUp= duration= iterations= idleTime= sleepTime= infStreams= exposeDMA loadInputs= "
      "noDataTransfers includeDataTransfers useCudaGraph "
      "noCudaGraph useSpinWait noSpinWait separateProfileRun threads persistentCacheRatio= "
      "allocationStrategy= timeDeserialize timeRefit"},
     {"Accuracy", "loadRefOutputs= accuracyThreshold= accuracyAlgorithm= atol= rtol="},
     {"Report",
      "avgRuns= percentile= dumpProfile dumpLayerInfo dumpOutput exportProfile= exportLayerInfo= "
      "exportOutput= exportTimes= dumpRefit dumpOptimizationProfile dumpRawBindingsToFile "
      "saveDebugTensors= saveAllDebugTensors="}});

std::string present_name(const std::string& name) {
  const std::map<std::string, std::string> older{{"buildOnly", "skipInference"},
                                                 {"plugins", "staticPlugins"},
                                                 {"streams", "infStreams"},
                                                 {"nvtxMode", "profilingVerbosity"},
                                                 {"vc", "versionCompatible"},
                                                 {"pi", "pluginInstanceNorm"},
                                                 {"weightless", "stripWeights"},
                                                 {"h", "help"},
                                                 {"v", "verbose"}};
  return older.contains(name) ? older.at(name) : name;
}

Names known_flags() {
  Names flags;
  for (const auto& [title, list] : kGroups)
    std::ranges::copy(split(list, " "), std::back_inserter(flags));
  return flags;
}

}  // namespace

Flags::Flags(const Names& words) {
  const Names known = known_flags();
  for (const std::string& word : words) {
    const std::size_t start = std::min(word.find_first_not_of('-'), word.size());
    const std::size_t equals = std::min(word.find('='), word.size());
    const std::string name = present_name(word.substr(start, equals - start));
    if (const auto reason = reason_to_refuse(name); reason && start > 0)
      reject("--{} is not taken, since {}", name, *reason);
    const bool takes_value = holds(known, name + "=");
    if (start == 0 || (!takes_value && !holds(known, name)))
      reject("Unknown option: {}. --help lists those that are taken",
             printable(word.substr(0, equals)));
    if (takes_value ? equals + 1 >= word.size() : equals < word.size())
      reject("--{} takes {}", name, takes_value ? "a value, after =" : "no value");
    add(name, takes_value ? word.substr(equals + 1) : "");
  }
}

void Flags::add(const std::string& name, const std::string& value) {
  if (name == "profile") {
    profile_ = static_cast<int>(parse_integer("--profile", value, 0, 1023));
    if (!profiles_.try_emplace(profile_).second)
      reject("--profile={} is given twice; keep one", profile_);
  } else if (name.ends_with("Shapes")) {
    if (!profiles_[profile_].try_emplace(name, value).second)
      reject("--{} is given twice; keep one", name);
  } else if (has(name) && !value.empty() && !contains(name, "Plugins")) {
    reject("--{} is given twice; keep one", name);
  } else {
    values_[name].push_back(value);
  }
}

double Flags::number(const std::string& name, double otherwise) const {
  const double value = has(name) ? to_number(text(name)).value_or(-1) : otherwise;
  if (value < 0 || value > 1e9)
    reject("--{}: expected a number from 0, got {}", name, quote(text(name)));
  return value;
}

int Flags::count(const std::string& name, int otherwise) const {
  return has(name) ? static_cast<int>(parse_integer("--" + name, text(name), 0, 1'000'000'000))
                   : otherwise;
}

Names build_flags_in(const Flags& flags) {
  Names names = split("onnx refit stripWeights stripAllWeights allowWeightStreaming", " ");
  for (const auto& [title, list] : kGroups) {
    if (title != "Precision" && title != "Build") continue;
    for (const std::string& flag : split(list, " "))
      names.push_back(flag.substr(0, flag.find('=')));
  }
  const Names for_loading_too{"versionCompatible", "leanDLLPath", "useDLACore", "noBuilderCache",
                              "profilingVerbosity"};
  std::erase_if(names, [&](const std::string& name) {
    return !flags.has(name) || holds(for_loading_too, name);
  });
  return names;
}

std::string help_text() {
  std::string text =
      "This is trtdyno, in place of trtexec. It takes these flags, and their older spellings.\n";
  for (const auto& [title, list] : kGroups) {
    text += fmt::format("\n=== {} Options ===\n", title);
    for (const std::string& flag : split(list, " "))
      text += fmt::format("  --{}{}\n", flag, flag.ends_with('=') ? "VALUE" : "");
  }
  return text;
}

}  // namespace trtdyno::cli::trtexec
