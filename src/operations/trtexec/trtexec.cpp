#include "operations/trtexec/trtexec.hpp"

#include "backends/selection.hpp"
#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/scratch_folder.hpp"
#include "core/system.hpp"
#include "core/units.hpp"
#include "data/shape_grammar.hpp"
#include "data/tensor_files.hpp"
#include "measure/latency.hpp"
#include "operations/timed_engine.hpp"
#include "operations/trtexec/exports.hpp"
#include "operations/trtexec/program.hpp"
#include "prepare/aim.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/lowering.hpp"
#include "prepare/outcome.hpp"
#include "prepare/real_inputs.hpp"
#include "prepare/rewrite_check.hpp"

namespace trtdyno::trtexec {
namespace {

/// One call, with its files.
class Run {
 public:
  Run(const Model& model, const Options& options)
      : model_(model),
        source_(runtime::data_of(model)),
        reporter_(options.observer),
        options_(source_.onnx ? prepare::read_real_inputs(model, runtime::onnx_of(model).signature,
                                                          options, reporter_)
                                    .options
                              : options),
        program_(options.backend.trtexec.program, reporter_),
        flags_(system_flags(program_.release(), options)),
        extras_(extra_flags(program_.release(), options.backend.trtexec.arguments)),
        on_dla_(options.backend.dla_core.has_value()) {
    operations::check_job({model, options});
    if (options.recipe.precision == "best")
      reject("--precision best does not apply to the backend trtexec; name a precision");
    result_.id = result_.name = prepare::name_for(source_.path);
    result_.model = source_.identity();
  }

  Result time(MeasureOptions measure) {
    // trtexec leaves the graph out there, and says nothing.
    if (on_dla_ && std::exchange(measure.cuda_graph, false) == true)
      reject("--cuda-graph: work on the DLA cannot be captured; leave the option out");
    add(run_flags(program_.release(), measure));
    if (tunes_remotely(extras_)) {
      reporter_.warn("only-built",
                     "with --remoteAutoTuningConfig trtexec only builds, so there is no latency");
      return only_build().first;
    }
    source_.onnx ? add_onnx(true) : add_engine();
    add({"--exportTimes=" + file("times.json")});
    if (measure.profile_layers) add({"--exportProfile=" + file("layers.json")});
    call();
    // Without a graph it goes on, and says so only in its log.
    const bool graph =
        measure.cuda_graph.value_or(true) && !program_.after("under CUDA graph capture");
    if (measure.cuda_graph == true && !graph)
      reject("--cuda-graph: trtexec cannot capture this engine; leave the option out");
    result_.mode = {.load = measure.streams ? "pipelined" : "serial",
                    .copies = measure.copies,
                    .cuda_graph = graph,
                    .streams = measure.streams.value_or(1)};
    if (!result_.batch) result_.batch = logged_batch();
    measure::Samples samples = read_times(file("times.json"));
    result_.wall_ms.measure = to_ms(samples.span);
    measure::summarise(std::move(samples), measure, true, reporter_, result_);
    measure::warn_if_unconverged(result_, measure, reporter_);
    if (measure.profile_layers) result_.layers = read_profile(file("layers.json"));
    reporter_.add_to(result_);
    return result_;
  }

  std::pair<Result, Model> only_build() {
    if (!source_.onnx) reject("{} is already an engine; give the ONNX model", source_.label());
    add_onnx(false);
    const std::string skip = is_from(program_.release(), 8, 6) ? "--skipInference" : "--buildOnly";
    add({"--saveEngine=" + file("plan")});
    if (!holds(extras_, skip)) add({skip});
    call();
    if (!path_exists(file("plan")))
      fail("trtexec saved no engine; --log FILE keeps what it printed");
    const Bytes plan = read_file(file("plan"));
    reporter_.add_to(result_);
    const runtime::Manifest manifest{content_hash({plan.view()}),
                                     plan.size(),
                                     utc_timestamp(),
                                     result_.model,
                                     result_.backend,
                                     result_.precision,
                                     result_.recipe,
                                     {},
                                     source_.onnx->signature.inputs,
                                     provenance_};
    return {result_, runtime::model_of_plan(plan, manifest)};
  }

 private:
  std::string file(const std::string& name) const { return folder_.path() / name; }
  void add(const Names& flags) { flags_.insert(flags_.end(), flags.begin(), flags.end()); }

  std::string path_of(const Model& model) {
    const runtime::ModelData& data = runtime::data_of(model);
    reads_source_ = data.is_at_path() && data.ultralytics_metadata.empty();
    if (reads_source_) return data.path;
    model.save(file("model"));
    return file("model");
  }

  void call() {
    add(extras_);
    program_.run(flags_);
    if (reads_source_ && !source_.is_at_path())
      reject("{} changed while trtexec ran; start again once it is written", source_.label());
    result_.backend = program_.identity();
    const std::string built = program_.after("Engine built in ").value_or("");
    if (const auto seconds = to_number(built.substr(0, built.find(' '))))
      result_.wall_ms.build = 1000 * *seconds;
  }

  void add_onnx(bool runs) {
    const Release& release = program_.release();
    const runtime::Capabilities can{
        .gpu = true,
        .builds_plans = true,
        .has_precision_flags = !is_from(release, 11),
        .has_strong_typing = is_from(release, 10),
        .target = fmt::format("tensorrt-{}.{}", release.major, release.minor)};
    const auto inputs =
        prepare::plan_inputs(source_.onnx_or_null()->signature, options_, reporter_);
    if (runs) inputs.require_real_work();
    if (runs && inputs.iterations() > 1)
      reject("trtexec times one set of inputs; give one with --input, or use another backend");
    rewrite::Aim aim = prepare::aim_for(options_, can);
    aim.shapes = prepare::enclosing_shapes(inputs.signature(), inputs.profiles());
    const prepare::Lowering lowering(
        std::make_shared<prepare::Calibrator>(model_, options_, reporter_, aim), options_, can,
        reporter_, runs ? prepare::Use::time : prepare::Use::deliver);
    Recipe rest = lowering.rest();
    rest.builder.profiles = inputs.profiles();
    build_flags(release, rest);
    const prepare::Lowered lowered = lowering.run();
    rest.edits = lowering.rest().edits;
    result_.rewrites = lowered.rewrites;
    prepare::warn_of_rewrites(lowered.rewrites, reporter_);
    const graph::OnnxModel& onnx = *runtime::data_of(lowered.model).onnx_or_null();
    if (can.has_precision_flags && !rest.parse.strongly_typed) add_types_of(onnx, rest.precision);
    for (const auto& [value, node] : lowered.in_fp32) {
      // Its list has no way to quote these.
      if (!node.empty() && node.find_first_of(",:*") == std::string::npos)
        rest.edits.layer_precisions.try_emplace(node, DType::float32);
    }
    add(build_flags(release, rest, onnx.quantised()));
    provenance_ = prepare::provenance_of(model_, lowered.precision, lowering.preprocessing());
    add({"--onnx=" + path_of(lowered.model)});
    result_.precision = lowered.precision;
    result_.recipe = runtime::options_of(options_.recipe);
    prepare::warn_of_precision(lowered.precision, reporter_);
    if (runs) add_inputs(inputs, onnx.signature.inputs);
  }

  /// A weakly typed builder runs these in FP32, or fails, unless it has their flags.
  static void add_types_of(const graph::OnnxModel& model, std::string& precision) {
    const bool fp8 = model.types.contains(DType::float8_e4m3);
    for (const auto& [used, name] : {std::pair{model.types.contains(DType::float16), "fp16"},
                                     {model.types.contains(DType::bfloat16), "bf16"},
                                     {model.quantised(), fp8 ? "fp8" : "int8"}}) {
      if (used && !holds(split(precision, "+"), name)) precision += std::string("+") + name;
    }
  }

  /// Our own inputs, since trtexec's random integers are no valid indices.
  void add_inputs(const data::InputPlan& plan, std::vector<Port> ports) {
    for (Port& port : ports) {
      if (port.dtype == DType::int64 && !is_from(program_.release(), 10)) port.dtype = DType::int32;
    }
    const TensorMap tensors = plan.make(ports);
    std::map<std::string, Shape> shapes;
    Names files;
    for (const Port& port : ports) {
      const Tensor& tensor = tensors.at(port.name);
      result_.inputs.push_back({port.name, port.dtype, tensor.shape()});
      if (plan.profiles().front().contains(port.name))
        shapes[port.name] = port.use.sets_shapes ? data::values_of(tensor) : tensor.shape();
      const std::string path = file(fmt::format("input{}", files.size()));
      write_atomically(path, {tensor.bytes()});
      files.push_back(data::spell_name(port.name) + ":" + path);
    }
    if (!shapes.empty()) add({shapes_flag("--shapes", shapes)});
    if (!files.empty()) add({"--loadInputs=" + join(files, ",")});
    result_.batch = plan.batch();
  }

  /// Only TensorRT can read an engine's inputs, so they are passed on as they are given.
  void add_engine() {
    const InputOptions& given = options_.inputs;
    const auto needs_reading = [](const InputFile& input) {
      return input.name.empty() || data::is_tensor_file(input.path);
    };
    if (given.batch || !given.dims.empty() || !given.tensors.empty() || given.seed != 0 ||
        !given.runs.empty() || prepare::has_sets_to_read(given) ||
        std::ranges::any_of(given.files, needs_reading))
      reject(
          "for an engine, the backend trtexec takes only --shape, --value and --input "
          "NAME=RAW_FILE");
    std::map<std::string, Shape> shapes = given.shapes;
    shapes.insert(given.values.begin(), given.values.end());
    Names files;
    for (const auto& [name, path] : given.files)
      files.push_back(data::spell_name(name) + ":" + path.string());
    add({"--loadEngine=" + path_of(model_)});
    if (!shapes.empty()) add({shapes_flag("--shapes", shapes)});
    if (!files.empty()) add({"--loadInputs=" + join(files, ",")});
    if (const auto& manifest = source_.manifest) {
      result_.precision = manifest->precision;
      result_.recipe = manifest->options;
      for (const Port& input : manifest->inputs) {
        if (!given.generated && find_named(given.files, input.name) == nullptr &&
            !given.values.contains(input.name))
          data::require_idle_values(input);
      }
    }
  }

  /// The first input's leading dimension, which no export has.
  std::int64_t logged_batch() const {
    const Names extents = split(program_.after(" with dimensions ").value_or(""), "x");
    return extents.size() > 1 ? to_integer(extents.front()).value_or(1) : 1;
  }

  const Model& model_;
  const runtime::ModelData& source_;
  Reporter reporter_;
  Options options_;
  Program program_;
  ScratchFolder folder_;
  Names flags_;
  /// trtexec is given the user's own file.
  bool reads_source_ = false;
  Names extras_;
  bool on_dla_;
  Result result_;
  std::optional<runtime::Provenance> provenance_;
};

}  // namespace

bool is_chosen(const Options& options) {
  return backends::chosen_name(options.backend) == "trtexec";
}

runtime::Capabilities capabilities(const Options& options) {
  const Program program(options.backend.trtexec.program, Reporter());
  return {.gpu = true,
          .builds_plans = true,
          .profiles_layers = true,
          .has_precision_flags = !is_from(program.release(), 11),
          .has_strong_typing = is_from(program.release(), 10)};
}

Result bench(const Model& model, const Options& options, const MeasureOptions& measure) {
  return Run(model, options).time(measure);
}

std::pair<Result, Model> build(const Model& model, const Options& options) {
  return Run(model, options).only_build();
}

}  // namespace trtdyno::trtexec
