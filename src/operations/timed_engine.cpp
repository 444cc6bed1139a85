#include "operations/timed_engine.hpp"

#include "core/fail.hpp"
#include "measure/latency.hpp"
#include "measure/layer_profile.hpp"
#include "measure/options.hpp"
#include "power/source.hpp"
#include "prepare/checks.hpp"
#include "prepare/input_planning.hpp"
#include "runtime/background_session.hpp"

namespace trtdyno::operations {
namespace {

Mode mode_for(const MeasureOptions& options) {
  const char* const unpaced = options.streams ? "pipelined" : "serial";
  return {.load = options.rate_per_s ? "paced" : unpaced,
          .copies = options.copies,
          .flush_l2 = options.flush_l2,
          .streams = options.streams.value_or(1),
          .rate_per_s = options.rate_per_s,
          .poisson = options.poisson};
}

}  // namespace

void check_backend(const runtime::Backend& backend, const MeasureOptions& options) {
  const runtime::Capabilities can = backend.capabilities();
  const std::string name = backend.identity().name;
  for (const auto& [given, option] : {std::pair{options.copies, "--copies"},
                                      {options.cuda_graph == true, "--cuda-graph"},
                                      {options.flush_l2, "--flush-l2"}}) {
    if (given && !can.gpu)
      reject("{} needs a GPU, and {} has none; leave it out, or use a GPU backend", option, name);
  }
  if (options.profile_layers && !can.profiles_layers)
    reject("{} cannot time layers; use --backend tensorrt or ort-cpu", name);
  if (options.energy) std::ignore = power::Source(*options.energy, can.gpu_uuid);
}

void check_job(const Job& job) {
  measure::check_options(job.measure);
  const runtime::ModelData& model = runtime::data_of(job.model);
  prepare::check_recipe(job.options, model.onnx_or_null());
  if (model.onnx) {
    prepare::plan_inputs(model.onnx->signature, job.options, Reporter());
  } else {
    prepare::require_no_recipe(job.options, model.label());
  }
}

prepare::Prepared prepare_for(const Model& model, const Options& options,
                              const MeasureOptions& measure, const Reporter& reporter) {
  const prepare::Intent intent{.runs_inputs = true, .check_backend = [&](const auto& backend) {
                                 check_backend(backend, measure);
                               }};
  return prepare::prepare(model, options, intent, reporter);
}

TimedEngine::TimedEngine(prepare::Prepared prepared, const MeasureOptions& options,
                         Reporter reporter, bool in_company)
    : prepared_(std::move(prepared)),
      capabilities_(prepare::data_of(prepared_.engine).backend->capabilities()),
      options_(options),
      reporter_(std::move(reporter)),
      inputs_(prepared_.make_inputs()),
      result_(prepare::data_of(prepared_.engine).origin) {
  options_.copies |= options.latency_limit && capabilities_.gpu;
  result_.id = result_.name;
  for (const TensorInfo& input : prepared_.engine.inputs())
    result_.inputs.push_back({input.name, input.dtype, inputs_.at(input.name).shape()});
  if (prepared_.inputs) {
    result_.batch = prepared_.inputs->batch();
    if (const std::size_t count = prepared_.inputs->iterations(); count > 1) {
      reporter_.warn("first-iteration-only",
                     "the inputs have {iterations} iterations, and only the first is measured",
                     fmt::arg("iterations", count));
    }
  }
  open_sessions(in_company);
}

void TimedEngine::open_sessions(bool in_company) {
  reporter_.throw_if_cancelled();
  reporter_.progress({.stage = "loading", .cancellable = false});
  const Nanos start = now();
  Mode& mode = result_.mode.emplace(mode_for(options_));
  for (int stream = 0; stream < mode.streams; ++stream) {
    auto session = prepare::data_of(prepared_.engine)
                       .engine->open({.copies = mode.copies,
                                      .cuda_graph = options_.cuda_graph,
                                      .overlap_copies = mode.load == "pipelined",
                                      .flush_l2 = mode.flush_l2,
                                      .reporter = reporter_});
    if (!capabilities_.gpu && (in_company || mode.streams > 1))
      session = runtime::in_background(std::move(session));
    session->set_inputs(inputs_);
    session->submit();
    session->collect();
    mode.cuda_graph = session->uses_cuda_graph();
    sessions_.push_back(std::move(session));
  }
  result_.wall_ms.load = result_.wall_ms.load.value_or(0) + ms_since(start);
  reporter_.progress({.stage = "loading", .fraction = 1});
}

measure::Sessions TimedEngine::sessions() const {
  measure::Sessions all;
  for (const auto& session : sessions_) all.push_back(session.get());
  return all;
}

std::unique_ptr<measure::Schedule> TimedEngine::schedule() const {
  if (options_.rate_per_s)
    return measure::paced(sessions(), {*options_.rate_per_s, options_.poisson}, reporter_);
  return options_.streams ? measure::pipelined(sessions())
                          : measure::serial(*sessions_.front(), !options_.flush_l2);
}

Result TimedEngine::finish(measure::Samples samples, bool to_target) {
  sessions_.clear();
  if (samples.size() > 0)
    measure::summarise(std::move(samples), options_, capabilities_.gpu, reporter_, result_);
  if (to_target) measure::warn_if_unconverged(result_, options_, reporter_);
  if (options_.profile_layers && result_.status == Status::ok) {
    result_.layers =
        measure::profile_layers(*prepare::data_of(prepared_.engine).engine, inputs_, reporter_);
    if (reporter_.cancelled()) result_.status = Status::interrupted;
  }
  reporter_.add_to(result_);
  return result_;
}

std::vector<TimedEngine> open_timed_engines(const std::vector<Job>& jobs, bool in_company) {
  std::ranges::for_each(jobs, check_job);
  std::vector<TimedEngine> engines;
  Names names;
  for (const Job& job : jobs) {
    const Reporter reporter(job.options.observer);
    Result& result = engines
                         .emplace_back(prepare_for(job.model, job.options, job.measure, reporter),
                                       job.measure, reporter, in_company)
                         .result();
    if (!job.name.empty()) result.name = job.name;
    names.push_back(result.name);
    result.id = distinct_ids(names).back();
  }
  return engines;
}

Names distinct_ids(const Names& names) {
  Names ids;
  for (const std::string& name : names) {
    std::string id = name;
    for (int number = 2; holds(ids, id); ++number) id = fmt::format("{}#{}", name, number);
    ids.push_back(id);
  }
  return ids;
}

}  // namespace trtdyno::operations
