#include "trtexec/stand_in.hpp"

#include <cstdlib>

#include "backends/selection.hpp"
#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "data/shape_grammar.hpp"
#include "failure.hpp"
#include "graph/serialise.hpp"
#include "interrupt.hpp"
#include "prepare/build_plan.hpp"
#include "prepare/checks.hpp"
#include "prepare/outcome.hpp"
#include "prepare/prepare.hpp"
#include "runtime/file_uses.hpp"
#include "spellings.hpp"
#include "trtexec/echo.hpp"
#include "trtexec/engine_reports.hpp"
#include "trtexec/summary.hpp"
#include "trtexec/tensors.hpp"
#include "trtexec/translate.hpp"

namespace trtdyno::cli::trtexec {
namespace {

std::string banner(std::string_view state, const Host& host, const Names& words) {
  const tensorrt::Release release = host.release();
  const int code =
      release.major * (release.major == 8 ? 1000 : 10000) + release.minor * 100 + release.patch;
  return fmt::format("&&&& {} TensorRT.trtexec [TensorRT v{}] # trtexec{}{}\n", state, code,
                     words.empty() ? "" : " ", printable(join(words, " ")));
}

fs::path model_path(const Flags& flags) {
  if (flags.has("loadEngine") && flags.has("saveEngine"))
    reject("--loadEngine and --saveEngine cannot go together; keep one");
  if (!flags.has("onnx") && !flags.has("loadEngine"))
    reject("Model missing or format not recognized; give --onnx or --loadEngine");
  return flags.text(flags.has("loadEngine") ? "loadEngine" : "onnx");
}

class StandIn {
 public:
  StandIn(const Flags& flags, const Host& host, Log& log)
      : flags_(flags),
        host_(host),
        log_(log),
        plan_(flags, host),
        reporter_(log.observer()),
        model_(Model::from_file(model_path(flags))) {
    percentiles_in(flags);
    check_flags();
  }

  void run() {
    log_.info(echo_options(flags_, plan_));
    if (flags_.has("getPlanVersionOnly")) {
      report_plan_version(model_, log_);
      return;
    }
    // TensorRT reads this variable where it is given no folder.
    if (flags_.has("tempdir")) ::setenv("TMPDIR", flags_.text("tempdir").c_str(), 1);
    const bool only_builds = skips_inference() && !wants_reports() &&
                             !has_any("timeDeserialize timeRefit refitFromOnnx");
    if (!host_.on_cpu() && !(only_builds && host_.release().builds_without_gpu()))
      log_.info(echo_device(cuda::find_device(flags_.count("device", 0))));
    log_.info("TensorRT version: " +
              (host_.is_onnxruntime() ? "none, on " + host_.backend : host_.release().version()));
    if (model_.is_engine()) warn_of_build_flags();
    options_ = options_for(flags_, host_, model_, log_);
    files_ = files_used();
    files_.check();
    if (!model_.is_engine()) build();
    const std::optional<Engine> engine =
        only_builds && !flags_.has("loadEngine") && !host_.is_onnxruntime() ? std::nullopt
                                                                            : std::optional(load());
    if (engine && wants_reports()) report_engine(flags_, *engine, log_);
    if (engine && flags_.has("timeDeserialize")) time_loading(*engine, log_);
    if (flags_.has("timeRefit")) time_refitting(model_, loading(), flags_.text("onnx"), log_);
    if (engine && !skips_inference()) {
      infer(*engine);
    } else {
      log_.info("Skipped inference phase since --skipInference is added.");
    }
  }

 private:
  bool wants_reports() const {
    return has_any("dumpLayerInfo exportLayerInfo dumpOptimizationProfile dumpRefit");
  }

  bool has_any(std::string_view names) const {
    return std::ranges::any_of(split(names, " "),
                               [&](const std::string& name) { return flags_.has(name); });
  }

  /// An engine for another platform cannot run here.
  bool skips_inference() const {
    return has_any("skipInference timeDeserialize") ||
           !holds(Names{"", "SameAsBuild"}, flags_.text("runtimePlatform"));
  }

  void check_flags() const {
    for (const std::string& name :
         split("dumpLayerInfo exportLayerInfo dumpOptimizationProfile dumpRefit timeRefit "
               "persistentCacheRatio saveDebugTensors saveAllDebugTensors",
               " ")) {
      if (flags_.has(name) && host_.is_onnxruntime())
        reject("{} has no engines; leave out --{}", host_.backend, name);
    }
    for (const std::string& name :
         split("exportTimes exportProfile exportOutput loadRefOutputs dumpRawBindingsToFile "
               "saveDebugTensors saveAllDebugTensors",
               " ")) {
      if (flags_.has(name) && skips_inference())
        reject("--{} needs the inference that --skipInference leaves out", name);
    }
    if (!holds(Names{"", "full"}, flags_.text("useRuntime")))
      reject(
          "--useRuntime takes only full; for another runtime, set TRTDYNO_TENSORRT to its library");
    if (!holds(Names{"", "static"}, flags_.text("allocationStrategy")))
      reject(
          "--allocationStrategy takes only static, since each context has TensorRT allocate its "
          "memory");
    if (flags_.has("timeRefit") && !(flags_.has("onnx") && flags_.has("refit")))
      reject("--timeRefit needs --onnx and --refit");
    if (flags_.has("asyncFileReader"))
      log_.warn("--asyncFileReader changes nothing, since the file is read whole.");
    if (flags_.has("tempdir") && !is_folder(flags_.text("tempdir")))
      reject("--tempdir: {} is no folder", quote(flags_.text("tempdir")));
    check_tensor_flags(flags_);
  }

  runtime::FileUses files_used() const {
    runtime::FileUses files;
    files.reads(model_);
    files.uses(options_);
    // The options lack those that this run passes over, and an engine's inputs.
    for (const std::string name : {"onnx", "calib", "timingCacheFile"}) {
      const fs::path path = flags_.text(name);
      if (path != options_.recipe.calibration.cache && path != options_.cache.timing_cache)
        files.reads(path, "--" + name);
    }
    for (const auto& [input, path] :
         data::parse_named("--loadInputs", flags_.all("loadInputs"), "images:images.bin"))
      files.reads(path, "--loadInputs");
    if (host_.is_onnxruntime() && flags_.has("saveEngine"))
      files.reserves(flags_.text("saveEngine") + ".data", "the saved model's weights");
    files.writes(flags_.text("saveEngine"), "--saveEngine",
                 host_.is_onnxruntime() ? runtime::FileKind::onnx : runtime::FileKind::engine);
    for (const std::string name :
         {"exportTimes", "exportProfile", "exportOutput", "exportLayerInfo"})
      files.writes(flags_.text(name), "--" + name, runtime::FileKind::text);
    add_tensor_files(flags_, files);
    return files;
  }

  void warn_of_build_flags() const {
    if (const Names idle = build_flags_in(flags_); !idle.empty())
      log_.warn("The engine is already built, so these change nothing: --" + join(idle, " --"));
  }

  void build() {
    const Nanos start = now();
    log_.info("Start parsing network model\nFinish parsing network model");
    if (host_.is_onnxruntime()) {
      prepare::check_calibration(options_.recipe.calibration);
      const auto backend =
          backends::open_backend(options_, backends::Purpose::run, nullptr, reporter_);
      const prepare::Lowered lowered =
          prepare::lower_for(*backend, model_, options_, reporter_, prepare::Use::stand_in).run();
      prepare::warn_of_precision(lowered.precision, reporter_);
      model_ = lowered.model;
    } else {
      Options building = options_;
      building.load = {};
      if (options_.load.profile != 0) building.inputs = {};
      const prepare::BuiltPlan built =
          prepare::build_only(model_, building, reporter_, prepare::Use::stand_in);
      if (built.cache == "hit")
        log_.info("The engine comes from trtdyno's cache; --noBuilderCache builds it again.");
      const BuilderOptions& builder = options_.recipe.builder;
      options_.load.allow_host_code =
          builder.version_compatible || !builder.embedded_plugins.empty();
      if (builder.strip_weights && options_.load.refit.empty())
        options_.load.refit = flags_.text("onnx");
      model_ = built.plan;
    }
    if (const fs::path& cache = options_.cache.timing_cache; path_exists(cache))
      log_.info(fmt::format("Saved {} bytes of timing cache to {}", fs::file_size(cache),
                            cache.string()));
    if (flags_.has("saveEngine")) save(flags_.text("saveEngine"));
    log_.info(fmt::format("Engine built in {:g} sec.", ms_since(start) / 1000));
  }

  void save(const fs::path& path) const {
    if (model_.is_engine()) {
      write_atomically(path, {model_.bytes()});
      return;
    }
    log_.warn(host_.backend + " has no engines, so --saveEngine saves the ONNX model.");
    graph::save(*runtime::onnx_of(model_).graph, path);
  }

  Options loading() const {
    return {.backend = options_.backend, .load = options_.load, .observer = options_.observer};
  }

  Engine load() {
    const Nanos start = now();
    if (flags_.has("loadEngine"))
      log_.info(fmt::format("Engine loaded in {:g} sec.", ms_since(started_) / 1000));
    Engine engine = Engine::load(model_, loading());
    log_.info(fmt::format("Engine deserialized in {:g} sec.", ms_since(start) / 1000));
    if (flags_.has("loadEngine") && options_.inputs.shapes.empty() &&
        options_.inputs.files.empty() && !skips_inference())
      add_run_shapes(flags_, prepare::data_of(engine).signature.inputs, host_.release().major != 8,
                     options_.inputs, log_);
    return engine;
  }

  void show_bindings(const Engine& engine, const TensorMap& inputs,
                     const TensorMap& outputs) const {
    const double most = plan_.persistent_l2_share > 0
                            ? cuda::find_device(flags_.count("device", 0)).persistent_l2_bytes
                            : 0;
    log_.info(fmt::format("Setting persistentCacheLimit to {:.0f} bytes.",
                          most * plan_.persistent_l2_share));
    for (const TensorInfo& input : engine.inputs()) {
      const InputFile* const file = find_named(options_.inputs.files, input.name);
      log_.info(file != nullptr ? fmt::format("Using values loaded from {} for input {}",
                                              file->path.string(), input.name)
                                : "Using random values for input " + input.name);
      log_.info(fmt::format("Created input binding for {} with dimensions {}", input.name,
                            format_shape(inputs.at(input.name).shape())));
    }
    for (const TensorInfo& output : engine.outputs())
      log_.info(fmt::format(
          "Using random values for output {0}\nCreated output binding for {0} with dimensions {1}",
          output.name, format_shape(outputs.at(output.name).shape())));
  }

  void infer(const Engine& engine) const {
    const TensorMap inputs = prepare::with_inputs(engine, options_.inputs, reporter_).make_inputs();
    TensorMap debug =
        Inferencer(engine, {.debug_tensors = wants_debug_tensors(flags_)}).run(inputs);
    TensorMap outputs;
    for (const TensorInfo& output : engine.outputs()) outputs.insert(debug.extract(output.name));
    show_bindings(engine, inputs, outputs);
    save_tensors(flags_, inputs, outputs, debug, files_, log_);
    check_accuracy(flags_, outputs, log_);
    log_.info("Starting inference");
    const runtime::Engine& loaded = *prepare::data_of(engine).engine;
    const bool only_profiles = plan_.profiles && !plan_.profiles_apart;
    const Trace trace = run_queries(loaded, inputs, plan_, only_profiles, reporter_);
    if (only_profiles) {
      log_.warn(
          "The profiler disturbs the timings, so they are neither shown nor exported; add "
          "--separateProfileRun for them.");
    } else {
      report_timings(trace, flags_, plan_, log_);
    }
    report_outputs(trace, engine.outputs(), flags_, log_);
    if (plan_.profiles)
      report_profile(only_profiles ? trace : run_queries(loaded, inputs, plan_, true, reporter_),
                     flags_, log_);
  }

  Nanos started_ = now();
  const Flags& flags_;
  const Host& host_;
  Log& log_;
  RunPlan plan_;
  Reporter reporter_;
  Model model_;
  Options options_;
  runtime::FileUses files_;
};

}  // namespace

int run(const Names& words) {
  handle_signals();
  Log log;
  const Host host = Host::find();
  log.plain(banner("RUNNING", host, words));
  try {
    const Flags flags(words);
    log.set_verbose(flags.has("verbose"));
    words.empty() || flags.has("help") ? log.plain(help_text()) : StandIn(flags, host, log).run();
  } catch (...) {
    log.error(with_typed_flags(current_failure({}).message, words));
    log.plain(banner("FAILED", host, words));
    return 1;
  }
  log.plain(banner("PASSED", host, words));
  return 0;
}

}  // namespace trtdyno::cli::trtexec
