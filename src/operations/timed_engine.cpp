#include "operations/timed_engine.hpp"

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "measure/latency.hpp"
#include "measure/layer_profile.hpp"
#include "measure/measurement.hpp"
#include "measure/options.hpp"
#include "power/source.hpp"
#include "prepare/checks.hpp"
#include "prepare/feeding.hpp"
#include "prepare/free_batch.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/real_inputs.hpp"
#include "runtime/alternating_session.hpp"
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

std::vector<TensorMap> all_inputs(const prepare::Prepared& prepared) {
  std::vector<TensorMap> all;
  for (std::size_t at = 0; at < (prepared.inputs ? prepared.inputs->iterations() : 1); ++at)
    all.push_back(prepared.make_inputs(at));
  return all;
}

}  // namespace

std::vector<TensorInfo> infos_of(const std::vector<TensorInfo>& order, const TensorMap& tensors) {
  std::vector<TensorInfo> infos;
  infos.reserve(order.size());
  for (const TensorInfo& info : order)
    infos.push_back({info.name, tensors.at(info.name).dtype(), tensors.at(info.name).shape()});
  return infos;
}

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
  if (options.energy) std::ignore = power::Source(*options.energy, can.device);
}

void check_job(const Job& job) {
  measure::check_options(job.measure);
  const runtime::ModelData& model = runtime::data_of(job.model);
  const bool has_sets = prepare::has_sets_to_read(job.options.inputs);
  prepare::check_recipe(has_sets ? prepare::without_data_options(job.options) : job.options,
                        model.onnx_or_null());
  if (model.onnx && !has_sets && !prepare::frees_batch(job.model, job.options)) {
    prepare::plan_inputs(model.onnx->signature, job.options, Reporter());
  } else if (!model.onnx) {
    prepare::require_no_recipe(job.options, model.label());
  }
}

prepare::Prepared prepare_for(const Model& model, const Options& options,
                              const MeasureOptions& measure, const Reporter& reporter) {
  const prepare::Intent intent{
      .runs_inputs = true,
      .check_backend = [&](const auto& backend) { check_backend(backend, measure); },
      .check_inputs = &data::InputPlan::require_real_work,
      .use = prepare::Use::time};
  return prepare::prepare(model, options, intent, reporter);
}

TimedEngine::TimedEngine(prepare::Prepared prepared, const MeasureOptions& options,
                         Reporter reporter, bool in_company)
    : prepared_(std::move(prepared)),
      capabilities_(prepare::data_of(prepared_.engine).backend->capabilities()),
      options_(options),
      reporter_(std::move(reporter)),
      in_company_(in_company),
      kernels_(prepare::data_of(prepared_.engine).backend->keep_kernels()),
      inputs_(std::make_shared<const std::vector<TensorMap>>(all_inputs(prepared_))),
      result_(prepare::data_of(prepared_.engine).origin) {
  options_.copies |= options.latency_limit && capabilities_.gpu;
  result_.id = result_.name;
  result_.mode = mode_for(options_);
  if (prepared_.inputs) result_.batch = prepared_.inputs->batch();
  if (inputs_->size() > 1) result_.input_sets = inputs_->size();
  // A graph is captured again for each input, which only a serial run leaves out of its figures.
  if (inputs_->size() > 1 && (in_company || result_.mode->load != "serial"))
    options_.cuda_graph = options_.cuda_graph.value_or(false);
  reporter_.throw_if_cancelled();
  reporter_.progress({.stage = "loading", .cancellable = false});
  const Nanos start = now();
  open_sessions(*prepare::data_of(prepared_.engine).engine);
  result_.inputs = infos_of(prepared_.engine.inputs(), inputs_->front());
  result_.outputs = infos_of(prepared_.engine.outputs(), sessions_.front()->outputs());
  result_.wall_ms.load = result_.wall_ms.load.value_or(0) + ms_since(start);
  reporter_.progress({.stage = "loading", .fraction = 1});
}

/// The old sessions go only then, so that the new ones get other memory.
void TimedEngine::open_sessions(const runtime::Engine& engine) {
  Mode mode = result_.mode.value_or(Mode{});
  std::vector<std::unique_ptr<runtime::Session>> fresh;
  for (int stream = 0; stream < mode.streams; ++stream) {
    auto session = engine.open({.copies = mode.copies,
                                .cuda_graph = options_.cuda_graph,
                                .overlap_copies = mode.load == "pipelined",
                                .flush_l2 = mode.flush_l2,
                                .reporter = reporter_});
    if (inputs_->size() > 1) session = runtime::alternating(std::move(session), inputs_);
    if (!capabilities_.gpu && (in_company_ || mode.streams > 1))
      session = runtime::in_background(std::move(session));
    session->set_inputs(inputs_->front());
    session->submit();
    session->collect();
    mode.cuda_graph = session->uses_cuda_graph();
    fresh.push_back(std::move(session));
  }
  result_.mode = mode;
  schedule_.reset();
  sessions_ = std::move(fresh);
}

void TimedEngine::renew() {
  const prepare::EngineData& loaded = prepare::data_of(prepared_.engine);
  const auto open = [&] { open_sessions(*(loaded.reload ? loaded.reload() : loaded.engine)); };
  try {
    open();
  } catch (const BackendError&) {
    // The device may not hold both.
    schedule_.reset();
    sessions_.clear();
    open();
  }
}

measure::Loads TimedEngine::loads() {
  return {capabilities_.loads_to_time,
          [this]() -> measure::Schedule& {
            renew();
            return schedule();
          },
          capabilities_.error_between_processes};
}

measure::Sessions TimedEngine::sessions() const {
  measure::Sessions all;
  for (const auto& session : sessions_) all.push_back(session.get());
  return all;
}

measure::Schedule& TimedEngine::schedule() {
  if (schedule_) return *schedule_;
  if (options_.rate_per_s) {
    const std::uint64_t seed = prepared_.inputs ? prepared_.inputs->seed() : 0;
    schedule_ = measure::paced(
        sessions(),
        {*options_.rate_per_s, options_.poisson, seeded_hash(std::to_string(arrivals_++), seed)},
        reporter_);
  } else {
    schedule_ = options_.streams ? measure::pipelined(sessions())
                                 : measure::serial(*sessions_.front(),
                                                   !options_.flush_l2 && inputs_->size() == 1);
  }
  return *schedule_;
}

measure::Samples TimedEngine::take_samples(const MeasureOptions& options,
                                           const Reporter& reporter) {
  return measure::take_samples(schedule(), options, capabilities().device, reporter, result(),
                               loads());
}

Result TimedEngine::finish(measure::Samples samples, bool to_target) {
  schedule_.reset();
  sessions_.clear();
  if (samples.size() > 0)
    measure::summarise(std::move(samples), options_, capabilities_.gpu, reporter_, result_);
  if (to_target) measure::warn_if_unconverged(result_, options_, reporter_);
  if (options_.profile_layers && result_.status == Status::ok) {
    result_.layers = measure::profile_layers(*prepare::data_of(prepared_.engine).engine,
                                             inputs_->front(), reporter_);
    if (reporter_.cancelled()) result_.status = Status::interrupted;
  }
  reporter_.add_to(result_);
  return result_;
}

std::vector<TimedEngine> open_timed_engines(const std::vector<Job>& jobs, bool in_company) {
  std::ranges::for_each(jobs, check_job);
  for (const Job& job : jobs) {
    if (job.options.inputs.generate || job.measure.max_rate || job.measure.price_per_hour)
      reject(
          "--generate, --rate max and --price are for a model that runs alone; leave out "
          "--parallel");
  }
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
