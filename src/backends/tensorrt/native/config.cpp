#include "backends/tensorrt/native/parts.hpp"

namespace trtdyno::tensorrt::native {
namespace {

bool add_profile(nv::IBuilder& builder, nv::IBuilderConfig& config,
                 const std::vector<ProfileEntry>& entries) {
  // The builder owns it.
  nv::IOptimizationProfile* const profile = builder.createOptimizationProfile();
  if (profile == nullptr) return false;
  for (const ProfileEntry& entry : entries) {
    const auto set = [&](nv::OptProfileSelector which, const Shape& shape) {
      return entry.values ? set_shape_values(*profile, entry.input.c_str(), which, shape)
                          : profile->setDimensions(entry.input.c_str(), which, dims_of(shape));
    };
    using enum nv::OptProfileSelector;
    if (!set(kMIN, entry.range.min) || !set(kOPT, entry.range.opt) || !set(kMAX, entry.range.max))
      return false;
  }
  return config.addOptimizationProfile(profile) >= 0;
}

bool set_tactic_sources(nv::IBuilderConfig& config, const std::map<std::string, bool>& changes) {
  std::uint32_t sources = config.getTacticSources();
  for (const auto& [name, on] : changes) {
    const std::uint32_t bit = bit_of(kTacticSources.at(name));
    sources = on ? sources | bit : sources & ~bit;
  }
  return changes.empty() || config.setTacticSources(sources);
}

bool set_target_gpus(nv::IBuilderConfig& config, const Names& targets) {
  const auto count = static_cast<std::int32_t>(targets.size());
  bool done = count == 0 || TRTDYNO_IF_OFFERED(config, setNbComputeCapabilities(count));
  for (std::int32_t index = 0; done && index < count; ++index) {
    const auto capability = kComputeCapabilities.at(targets[static_cast<std::size_t>(index)]);
    done = TRTDYNO_IF_OFFERED(config, setComputeCapability(capability, index));
  }
  return done;
}

bool set_number(nv::IBuilderConfig& config, const std::string& name, std::int64_t value) {
  const auto narrow = static_cast<std::int32_t>(value);
  const auto level = static_cast<TilingLevel>(narrow);
  if (name == "avg_timing_iterations")
    return TRTDYNO_IF_OFFERED(config, setAvgTimingIterations(narrow));
  if (name == "max_aux_streams") return TRTDYNO_IF_OFFERED(config, setMaxAuxStreams(narrow));
  if (name == "max_num_tactics") return TRTDYNO_IF_OFFERED(config, setMaxNbTactics(narrow));
  if (name == "l2_limit_for_tiling") return TRTDYNO_IF_OFFERED(config, setL2LimitForTiling(value));
  return TRTDYNO_IF_OFFERED(config, setTilingOptimizationLevel(level));
}

void embed_plugins(nv::IBuilderConfig& config, const Names& libraries) {
  std::vector<const char*> paths;
  for (const std::string& library : libraries) paths.push_back(library.c_str());
  const auto count = static_cast<std::int32_t>(paths.size());
  if (count > 0) TRTDYNO_IF_OFFERED(config, setPluginsToSerialize(paths.data(), count));
}

/// These return nothing; TensorRT logs an error if it ignores one.
void set_unchecked(nv::IBuilderConfig& config, const BuilderSettings& settings) {
  for (const auto& [name, on] : settings.flags) {
    on ? config.setFlag(kBuilderFlags.at(name)) : config.clearFlag(kBuilderFlags.at(name));
  }
  for (const auto& [name, limit] : settings.memory_pools)
    config.setMemoryPoolLimit(kMemoryPools.at(name), limit);
  for (const auto& [name, on] : settings.preview_features)
    config.setPreviewFeature(kPreviewFeatures.at(name), on);
  config.setProfilingVerbosity(kVerbosities.at(settings.profiling_verbosity));
  if (const auto level = settings.optimization_level)
    TRTDYNO_IF_OFFERED(config, setBuilderOptimizationLevel(*level));
  if (!settings.hardware_compatibility.empty()) {
    const auto level = kHardwareLevels.at(settings.hardware_compatibility);
    TRTDYNO_IF_OFFERED(config, setHardwareCompatibilityLevel(level));
  }
  if (!settings.runtime_platform.empty()) {
    const auto platform = kPlatforms.at(settings.runtime_platform);
    TRTDYNO_IF_OFFERED(config, setRuntimePlatform(platform));
  }
  embed_plugins(config, settings.embedded_plugins);
  if (settings.dla_core) {
    config.setDefaultDeviceType(nv::DeviceType::kDLA);
    config.setDLACore(*settings.dla_core);
  }
}

}  // namespace

std::unique_ptr<nv::IBuilderConfig> make_config(nv::IBuilder& builder,
                                                const BuilderSettings& settings,
                                                std::string& refused) {
  std::unique_ptr<nv::IBuilderConfig> config(builder.createBuilderConfig());
  if (!config) {
    refused = "to configure a build";
    return nullptr;
  }
  set_unchecked(*config, settings);
  for (const auto& [name, value] : settings.numbers) {
    if (!set_number(*config, name, value)) refused = name;
  }
  if (!set_tactic_sources(*config, settings.tactic_sources)) refused = "--tactic-source";
  if (!set_target_gpus(*config, settings.compute_capabilities)) refused = "--target-gpu";
  for (const auto& entries : settings.profiles) {
    if (!add_profile(builder, *config, entries)) refused = "a profile";
  }
  return refused.empty() ? std::move(config) : nullptr;
}

}  // namespace trtdyno::tensorrt::native
