#include "trtexec/echo.hpp"

#include <fmt/format.h>

#include "data/shape_grammar.hpp"

namespace trtdyno::cli::trtexec {
namespace {

class Echo {
 public:
  explicit Echo(const Flags& flags) : flags_(flags) {}

  void title(std::string_view name) { lines.push_back(fmt::format("=== {} Options ===", name)); }
  void add(std::string_view label, const auto& value) {
    lines.push_back(fmt::format("{}: {}", label, value));
  }
  void state(std::string_view label, bool on) { add(label, on ? "Enabled" : "Disabled"); }
  void flag(std::string_view label, const std::string& name) { state(label, flags_.has(name)); }
  void text(std::string_view label, const std::string& name, const std::string& otherwise = "") {
    add(label, flags_.has(name) ? flags_.text(name) : otherwise);
  }
  /// "+a,-b" becomes "a [ON], b [OFF], ".
  void switches(std::string_view label, const std::string& name,
                std::string (*spell)(const std::string&), std::string_view otherwise) {
    std::string list;
    for (const std::string& entry : split(flags_.text(name), ",")) {
      if (!entry.empty())
        list +=
            fmt::format("{} [{}], ", spell(entry.substr(1)), entry.starts_with('+') ? "ON" : "OFF");
    }
    add(label, list.empty() ? otherwise : list);
  }
  void shapes(std::string_view phase, const Names& specs) {
    std::map<std::string, Names> by_input;
    for (const std::string& spec : specs) {
      for (const auto& [name, shape] : data::parse_named("--shapes", {spec}, "x:1x8"))
        by_input[name].push_back(shape);
    }
    if (by_input.empty()) add(fmt::format("Input {} shapes", phase), "model");
    for (auto [name, list] : by_input) {
      if (phase == "build") list.resize(3, list.back());
      add(fmt::format("Input {} shape", phase), name + "=" + join(list, "+"));
    }
  }

  Names lines;

 private:
  const Flags& flags_;
};

std::string tactic_name(const std::string& name) {
  return uppercase(name) == "CUBLAS_LT" ? "cublasLt" : join(split(lowercase(name), "_"), " ");
}

std::string feature_name(const std::string& name) {
  std::string spelled = "k";
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool starts_word = at > 0 &&
                             std::islower(static_cast<unsigned char>(name[at - 1])) != 0 &&
                             std::islower(static_cast<unsigned char>(name[at])) == 0;
    spelled += (starts_word ? "_" : "") + uppercase(name.substr(at, 1));
  }
  return spelled;
}

std::string pools_in(const Flags& flags) {
  auto given = data::parse_named("--memPoolSize", flags.all("memPoolSize"), "workspace:1024");
  if (flags.has("workspace")) given["workspace"] = flags.text("workspace");
  Names pools;
  for (const std::string pool : {"workspace", "dlaSRAM", "dlaLocalDRAM", "dlaGlobalDRAM"}) {
    const std::string size = given.contains(pool) ? given[pool] : "default";
    const bool is_bare = size.find_last_of("0123456789") + 1 == size.size();
    pools.push_back(fmt::format("{}: {}{}", pool, size, is_bare ? " MiB" : ""));
  }
  return join(pools);
}

/// The shapes of the first profile, or else of --shapes.
Names shapes_in(const Flags& flags, const Names& ends) {
  Names specs;
  for (const std::string& end : ends) {
    if (flags.profiles().contains(0) && flags.profiles().at(0).contains(end))
      specs.push_back(flags.profiles().at(0).at(end));
  }
  return specs.empty() ? flags.all("shapes") : specs;
}

int verbosity_in(const Flags& flags) {
  const std::string level = flags.text("profilingVerbosity");
  return level == "detailed" || level == "verbose" ? 2 : static_cast<int>(level == "none");
}

void echo_build(Echo& echo, const Flags& flags) {
  std::string precision = "FP32";
  for (const std::string type : {"fp16", "bf16", "int8", "fp8", "int4"}) {
    if (flags.has(type) || (flags.has("best") && (type == "fp16" || type == "int8")))
      precision += "+" + uppercase(type);
  }
  echo.title("Build");
  echo.add("Max batch", "explicit batch");
  echo.add("Memory Pools", pools_in(flags));
  echo.add("minTiming", 1);
  echo.text("avgTiming", "avgTiming", "8");
  echo.add("Precision", precision);
  echo.text("LayerPrecisions", "layerPrecisions");
  echo.text("Calibration", "calib", contains(precision, "INT8") ? "Dynamic" : "");
  echo.state("Refit", flags.has("refit") || flags.has("stripAllWeights"));
  echo.state("Sparsity", flags.text("sparsity") == "enable");
  echo.state("Safe mode", false);
  echo.flag("DirectIO mode", "directIO");
  echo.state("Restricted mode", false);
  echo.flag("Build only", "skipInference");
  echo.text("Save engine", "saveEngine");
  echo.text("Load engine", "loadEngine");
  echo.add("Profiling verbosity", verbosity_in(flags));
  echo.switches("Tactic sources", "tacticSources", tactic_name, "Using default tactic sources");
  echo.add("timingCacheMode", flags.has("timingCacheFile") ? "global" : "local");
  echo.text("timingCacheFile", "timingCacheFile");
  echo.state("Heuristic", false);
  echo.switches("Preview Features", "preview", feature_name, "Use default preview flags.");
  echo.text("Input(s)s format", "inputIOFormats", "fp32:CHW");
  echo.text("Output(s)s format", "outputIOFormats", "fp32:CHW");
  echo.shapes("build", shapes_in(flags, {"minShapes", "optShapes", "maxShapes"}));
  echo.shapes("calibration", {});
}

void echo_inference(Echo& echo, const Flags& flags, const RunPlan& plan) {
  echo.title("Inference");
  echo.add("Batch", "Explicit");
  echo.shapes("inference",
              flags.has("shapes") ? flags.all("shapes") : shapes_in(flags, {"optShapes"}));
  echo.add("Iterations", plan.iterations);
  echo.add("Duration", fmt::format("{:g}s (+ {:g}ms warm up)", plan.duration_s, plan.warmup_ms));
  echo.add("Sleep time", fmt::format("{:g}ms", plan.sleep_ms));
  echo.add("Idle time", fmt::format("{:g}ms", plan.idle_ms));
  echo.add("Streams", plan.streams);
  echo.state("ExposeDMA", plan.exposes_copies);
  echo.state("Data transfers", plan.copies);
  echo.state("Spin-wait", plan.spins);
  echo.state("Multithreading", plan.threads);
  echo.state("CUDA Graph", plan.graph);
  echo.state("Separate profiling", plan.profiles_apart);
  echo.flag("Time Deserialize", "timeDeserialize");
  echo.flag("Time Refit", "timeRefit");
  echo.add("NVTX verbosity", verbosity_in(flags));
  echo.add("Persistent Cache Ratio", plan.persistent_l2_share);
  echo.lines.emplace_back("Inputs:");
  for (const auto& [name, file] :
       data::parse_named("--loadInputs", flags.all("loadInputs"), "images:images.bin"))
    echo.lines.push_back(fmt::format("{}<-{}", name, file));
}

}  // namespace

std::string echo_options(const Flags& flags, const RunPlan& plan) {
  Echo echo(flags);
  echo.title("Model");
  echo.add("Format", flags.has("onnx") ? "ONNX" : "*");
  echo.text("Model", "onnx");
  echo.lines.emplace_back("Output:");
  echo_build(echo, flags);
  echo.title("System");
  echo.text("Device", "device", "0");
  echo.text("DLACore", "useDLACore");
  echo.lines.emplace_back(trim("Plugins: " + join(flags.all("staticPlugins"), " ")));
  echo_inference(echo, flags, plan);
  echo.title("Reporting");
  echo.flag("Verbose", "verbose");
  echo.add("Averages", fmt::format("{} inferences", flags.count("avgRuns", 10)));
  echo.text("Percentiles", "percentile", "90,95,99");
  echo.lines.push_back(
      fmt::format("Dump refittable layers:{}", flags.has("dumpRefit") ? "Enabled" : "Disabled"));
  echo.flag("Dump output", "dumpOutput");
  echo.flag("Profile", "dumpProfile");
  echo.text("Export timing to JSON file", "exportTimes");
  echo.text("Export output to JSON file", "exportOutput");
  echo.text("Export profile to JSON file", "exportProfile");
  return join(echo.lines, "\n") + "\n";
}

std::string echo_device(const cuda::Device& gpu) {
  return fmt::format(
      "=== Device Information ===\nSelected Device: {}\nCompute Capability: {}\nSMs: {}\n"
      "Compute Clock Rate: {:g} GHz\nDevice Global Memory: {} MiB\nShared Memory per SM: {} KiB\n"
      "Memory Bus Width: {} bits (ECC {})\nMemory Clock Rate: {:g} GHz\n",
      gpu.name, gpu.capability, gpu.multiprocessors, gpu.clock_khz / 1e6, gpu.memory_bytes >> 20U,
      gpu.shared_bytes / 1024, gpu.memory_bus_bits, gpu.ecc ? "enabled" : "disabled",
      gpu.memory_clock_khz / 1e6);
}

}  // namespace trtdyno::cli::trtexec
