#include "operations/trtexec/flags.hpp"

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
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
  explicit Flags(const Release& release) : release_(release) {}

  void add(bool wanted, const std::string& flag, int major = 8, int minor = 0) {
    if (!wanted) return;
    if (!is_from(release_, major, minor))
      reject("trtexec has {} from {}.{} on, and this one is {}; leave out the option that needs it",
             flag.substr(0, flag.find('=')), major, minor, release_.version());
    words.push_back(flag);
  }

  template <class Value, class Spell>
  void add_list(const std::string& flag, const std::map<std::string, Value>& values, Spell spell) {
    Names entries;
    for (const auto& [name, value] : values) entries.push_back(spell(name, value));
    add(!values.empty(), flag + "=" + join(entries, ","));
  }

  Names words;

 private:
  Release release_;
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
  add_profiles(flags, builder.profiles);
  flags.add(builder.optimization_level.has_value(),
            fmt::format("--builderOptimizationLevel={}", builder.optimization_level.value_or(0)), 8,
            6);
  flags.add_list(
      "--memPoolSize", builder.memory_pools, [](const std::string& pool, std::uint64_t bytes) {
        return fmt::format("{}:{:f}", pool_name(pool), static_cast<double>(bytes) / 0x1p20);
      });
  flags.add_list("--tacticSources", builder.tactic_sources, [](const std::string& word, bool on) {
    return (on ? "+" : "-") + join(split(uppercase(word), "-"), "_");
  });
  flags.add_list("--preview", builder.preview_features, [](const std::string& word, bool on) {
    return (on ? "+" : "-") + camel_case(word);
  });
  flags.add(!builder.tf32, "--noTF32");
  flags.add(builder.sparsity, "--sparsity=enable");
  flags.add(builder.direct_io, "--directIO");
  flags.add(builder.gpu_fallback, "--allowGPUFallback");
  flags.add(builder.version_compatible, "--versionCompatible", 8, 6);
  flags.add(builder.exclude_lean_runtime, "--excludeLeanRuntime", 8, 6);
  const std::string& verbosity = builder.profiling_verbosity;
  flags.add(!verbosity.empty(),
            "--profilingVerbosity=" + (verbosity == "names" ? "layer_names_only" : verbosity));
  const std::string& level = builder.hardware_compatibility;
  flags.add(
      !level.empty(),
      "--hardwareCompatibilityLevel=" + (level == "ampere-plus" ? "ampere+" : camel_case(level)), 8,
      6);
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
  flags.add(!options.cache.timing_cache.empty(),
            "--timingCacheFile=" + options.cache.timing_cache.string());
  return flags.words;
}

Names build_flags(const Release& release, const Recipe& recipe) {
  Recipe lacking{
      .parse = {.instance_norm = recipe.parse.instance_norm},
      .edits = recipe.edits,
      .builder = {.target_gpus = recipe.builder.target_gpus, .on_config = recipe.builder.on_config},
      .calibration = recipe.calibration};
  lacking.edits.layer_precisions.clear();
  const runtime::OptionValues unspelled = runtime::options_of(lacking);
  refuse(!unspelled.empty(), runtime::spell_options(unspelled));
  Flags flags(release);
  for (const std::string& part : split(recipe.precision, "+"))
    flags.add(!part.empty() && part != "fp32", "--" + part, part == "bf16" ? 10 : 8);
  flags.add(recipe.parse.strongly_typed && !is_from(release, 11), "--stronglyTyped", 10);
  flags.add(!recipe.edits.layer_precisions.empty(), "--precisionConstraints=obey");
  flags.add_list("--layerPrecisions", recipe.edits.layer_precisions,
                 [](const std::string& layer, DType dtype) {
                   return fmt::format("{}:{}", layer, traits(dtype).short_name);
                 });
  add_builder(flags, recipe.builder);
  return flags.words;
}

Names run_flags(const Release& release, const MeasureOptions& measure) {
  refuse(measure.warmup.iterations.has_value(), "--warmup with a count");
  refuse(measure.max_time.has_value(), "--max-time");
  refuse(measure.rate_per_s.has_value(), "--rate");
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
