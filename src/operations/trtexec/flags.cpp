#include "operations/trtexec/flags.hpp"

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/units.hpp"
#include "data/shape_grammar.hpp"
#include "runtime/recipe_options.hpp"

namespace trtdyno::trtexec {
namespace {

void refuse(bool given, std::string_view option) {
  if (given)
    reject("{} does not apply to the backend trtexec; leave it out, or use --backend tensorrt",
           option);
}

class Flags {
 public:
  explicit Flags(const Release& release, const Recipe& recipe = {})
      : release_(release), untaken_(runtime::options_of(recipe)) {}

  /// Whether the recipe has `option`, which the caller then answers for.
  bool take(const std::string& option) { return untaken_.erase(option) > 0; }
  void refuse_the_rest() const { refuse(!untaken_.empty(), runtime::spell_options(untaken_)); }

  void add(bool wanted, const std::string& flag, int major = 8, int minor = 0) {
    if (!wanted) return;
    if (!is_from(release_, major, minor))
      reject("trtexec has {} from {}.{} on, and this one is {}; leave out the option that needs it",
             flag.substr(0, flag.find('=')), major, minor, release_.version());
    words.push_back(flag);
  }

  template <class Value, class Spell>
  void add_list(const std::string& option, const std::string& flag,
                const std::map<std::string, Value>& values, Spell spell) {
    Names entries;
    for (const auto& [name, value] : values) entries.push_back(spell(name, value));
    add(take(option), flag + "=" + join(entries, ","));
  }

  Names words;

 private:
  Release release_;
  runtime::OptionValues untaken_;
};

std::string pool_name(const std::string& word) {
  const std::map<std::string, std::string> names{{"dla-managed-sram", "dlaSRAM"},
                                                 {"dla-local-dram", "dlaLocalDRAM"},
                                                 {"dla-global-dram", "dlaGlobalDRAM"},
                                                 {"tactic-shared-memory", "tacticSharedMem"}};
  return names.contains(word) ? names.at(word) : word;
}

void add_profiles(Flags& flags, const std::vector<Profile>& profiles) {
  for (std::size_t index = 0; index < profiles.size(); ++index) {
    flags.add(profiles.size() > 1, fmt::format("--profile={}", index), 10);
    for (const auto& [flag, end] : {std::pair{"--minShapes", &ShapeRange::min},
                                    {"--optShapes", &ShapeRange::opt},
                                    {"--maxShapes", &ShapeRange::max}}) {
      std::map<std::string, Shape> shapes;
      for (const auto& [name, range] : profiles[index]) shapes[name] = range.*end;
      flags.add(!shapes.empty(), shapes_flag(flag, shapes));
    }
  }
}

void add_builder(Flags& flags, const BuilderOptions& builder) {
  if (flags.take("profile")) add_profiles(flags, builder.profiles);
  flags.add(flags.take("opt-level"),
            fmt::format("--builderOptimizationLevel={}", builder.optimization_level.value_or(0)), 8,
            6);
  flags.add_list("memory-pool", "--memPoolSize", builder.memory_pools,
                 [](const std::string& pool, std::uint64_t bytes) {
                   return fmt::format("{}:{:f}", pool_name(pool),
                                      static_cast<double>(bytes) / 0x1p20);
                 });
  flags.add_list("tactic-source", "--tacticSources", builder.tactic_sources,
                 [](const std::string& word, bool on) {
                   return (on ? "+" : "-") + join(split(uppercase(word), "-"), "_");
                 });
  flags.add_list(
      "preview", "--preview", builder.preview_features,
      [](const std::string& word, bool on) { return (on ? "+" : "-") + preview_name(word); });
  flags.add(flags.take("no-tf32"), "--noTF32");
  flags.add(flags.take("sparsity"), "--sparsity=enable");
  flags.add(flags.take("direct-io"), "--directIO");
  flags.add(flags.take("gpu-fallback"), "--allowGPUFallback");
  flags.add(flags.take("version-compatible"), "--versionCompatible", 8, 6);
  flags.add(flags.take("exclude-lean-runtime"), "--excludeLeanRuntime", 8, 6);
  const std::string& verbosity = builder.profiling_verbosity;
  flags.add(flags.take("profiling-verbosity"),
            "--profilingVerbosity=" + (verbosity == "names" ? "layer_names_only" : verbosity));
  const std::string& level = builder.hardware_compatibility;
  flags.add(
      flags.take("hardware-compatible"),
      "--hardwareCompatibilityLevel=" + (level == "ampere-plus" ? "ampere+" : camel_case(level)), 8,
      6);
}

void add_contents(Flags& flags, const BuilderOptions& builder) {
  flags.add(flags.take("refittable"), "--refit");
  flags.add(flags.take("weight-streaming"), "--allowWeightStreaming", 10);
  flags.add(flags.take("no-parsed-plugins"), "--ignoreParsedPluginLibs", 8, 6);
  flags.take("embed-plugin");
  for (const std::string& library : builder.embedded_plugins)
    flags.add(true, "--setPluginsToSerialize=" + library, 8, 6);
  flags.add_list("layer-device", "--layerDeviceTypes", builder.layer_devices,
                 [](const std::string& layer, const std::string& device) {
                   return layer + ":" + uppercase(device);
                 });
  const auto add_number = [&](const char* option, const char* flag,
                              std::optional<std::int64_t> value, int major, int minor) {
    flags.add(flags.take(option), fmt::format("{}={}", flag, value.value_or(0)), major, minor);
  };
  add_number("timing-iterations", "--avgTiming", builder.timing_iterations, 8, 0);
  add_number("max-aux-streams", "--maxAuxStreams", builder.max_aux_streams, 8, 6);
  add_number("max-tactics", "--maxTactics", builder.max_tactics, 10, 0);
  add_number("tiling-level", "--tilingOptimizationLevel", builder.tiling_level, 10, 8);
  add_number("tiling-l2-bytes", "--l2LimitForTiling", builder.tiling_l2_bytes, 10, 8);
}

}  // namespace

bool is_from(const Release& release, int major, int minor) {
  return std::pair(release.major, release.minor) >= std::pair(major, minor);
}

std::string camel_case(const std::string& word) {
  std::string joined;
  for (const std::string& part : split(word, "-"))
    joined += joined.empty() || part.empty() ? part : uppercase(part.substr(0, 1)) + part.substr(1);
  return joined;
}

std::string preview_name(const std::string& word) {
  const std::map<std::string, std::string> names{
      {"aliased-plugin-io-10-03", "aliasedPluginIO1003"},
      {"runtime-activation-resize-10-10", "runtimeActivationResize"},
      {"multidevice-runtime-10-16", "multiDeviceRuntime"}};
  return names.contains(word) ? names.at(word) : camel_case(word);
}

std::string shapes_flag(std::string_view flag, const std::map<std::string, Shape>& shapes) {
  Names entries;
  for (const auto& [name, shape] : shapes)
    entries.push_back(data::spell_name(name) + ":" + format_shape(shape));
  return fmt::format("{}={}", flag, join(entries, ","));
}

Names system_flags(const Release& release, const Options& options) {
  const BackendOptions& backend = options.backend;
  refuse(!backend.library.empty(), "--library");
  refuse(!backend.driver.empty(), "--driver");
  refuse(backend.threads.has_value(), "--threads");
  refuse(options.load.allow_host_code, "--allow-host-code");
  refuse(!options.cache.runtime_cache.empty(), "--runtime-cache");
  refuse(!options.load.refit.empty(), "--refit");
  Flags flags(release);
  flags.add(backend.device.has_value(), fmt::format("--device={}", backend.device.value_or(0)));
  flags.add(backend.dla_core.has_value(),
            fmt::format("--useDLACore={}", backend.dla_core.value_or(0)));
  for (const fs::path& plugin : backend.plugins)
    flags.add(true, (is_from(release, 8, 6) ? "--staticPlugins=" : "--plugins=") + plugin.string());
  for (const fs::path& plugin : backend.dynamic_plugins)
    flags.add(true, "--dynamicPlugins=" + plugin.string(), 8, 6);
  flags.add(options.load.profile != 0, fmt::format("--useProfile={}", options.load.profile), 10);
  flags.add(!options.load.lean_runtime.empty(),
            "--leanDLLPath=" + options.load.lean_runtime.string(), 8, 6);
  if (const std::string& budget = options.load.weight_budget; !budget.empty()) {
    const bool is_size = budget != "auto" && !budget.ends_with('%');
    const std::string theirs =
        is_size ? fmt::format("{}B", parse_bytes("--weight-budget", budget)) : budget;
    flags.add(true, "--weightStreamingBudget=" + (budget == "auto" ? "-1" : theirs), 10, 1);
  }
  flags.add(!options.cache.timing_cache.empty(),
            "--timingCacheFile=" + options.cache.timing_cache.string());
  return flags.words;
}

Names build_flags(const Release& release, const Recipe& recipe, bool has_qdq) {
  Flags flags(release, recipe);
  // These need no flag but the precision's own: trtexec invents INT8 ranges by itself.
  for (const char* option : {"precision", "precision-method", "convert-io", "timing-only"})
    flags.take(option);
  for (const std::string& part : split(recipe.precision, "+"))
    flags.add(!part.empty() && part != "fp32", "--" + part, part == "bf16" ? 10 : 8);
  flags.add(flags.take("strongly-typed") && !is_from(release, 11), "--stronglyTyped", 10);
  const bool obeys = release.can_obey_pins(has_qdq);
  flags.add(!recipe.edits.layer_precisions.empty(),
            obeys ? "--precisionConstraints=obey" : "--precisionConstraints=prefer");
  flags.add_list("layer-precision", "--layerPrecisions", recipe.edits.layer_precisions,
                 [](const std::string& layer, DType dtype) {
                   return fmt::format("{}:{}", layer, traits(dtype).short_name);
                 });
  add_builder(flags, recipe.builder);
  add_contents(flags, recipe.builder);
  flags.refuse_the_rest();
  return flags.words;
}

Names run_flags(const Release& release, const MeasureOptions& measure) {
  refuse(measure.warmup.iterations.has_value(), "--warmup with a count");
  refuse(measure.max_time.has_value(), "--max-time");
  refuse(measure.rate_per_s || measure.max_rate, "--rate");
  refuse(measure.flush_l2, "--flush-l2");
  refuse(measure.energy.has_value(), "--energy");
  refuse(measure.soak.has_value(), "--soak");
  refuse(measure.repeat > 1, "--repeat");
  refuse(measure.latency_limit.has_value(), "--latency-limit");
  const bool flipped = is_from(release, 11);
  const bool graph = measure.cuda_graph.value_or(true);
  const RunLength& length = measure.length;
  Flags flags(release);
  flags.add(measure.copies == flipped, flipped ? "--includeDataTransfers" : "--noDataTransfers");
  flags.add(graph != flipped, flipped ? "--noCudaGraph" : "--useCudaGraph");
  flags.add(!flipped, "--useSpinWait");
  flags.add(measure.copies && !measure.streams, "--exposeDMA");
  flags.add(measure.profile_layers && !flipped, "--separateProfileRun");
  flags.add(measure.streams.has_value(),
            fmt::format("{}={}", is_from(release, 8, 6) ? "--infStreams" : "--streams",
                        measure.streams.value_or(1)));
  flags.add(measure.warmup.time.has_value(),
            fmt::format("--warmUp={:g}", 1000 * measure.warmup.time.value_or(Seconds()).count()));
  flags.add(length != RunLength{}, fmt::format("--iterations={}", length.iterations.value_or(1)));
  flags.add(length != RunLength{},
            fmt::format("--duration={:g}", length.time.value_or(Seconds()).count()));
  return flags.words;
}

bool tunes_remotely(const Names& arguments) {
  return std::ranges::any_of(arguments, [](const std::string& word) {
    return word.starts_with("--remoteAutoTuningConfig");
  });
}

Names extra_flags(const Release& release, Names arguments) {
  if (!tunes_remotely(arguments)) return arguments;
  if (!is_from(release, 10, 15))
    reject("--remoteAutoTuningConfig needs trtexec 10.15 or later, and this one is {}",
           release.version());
  if (!holds(arguments, "--safe")) arguments.emplace_back("--safe");
  return arguments;
}

}  // namespace trtdyno::trtexec
