#include "trtdyno/bench.hpp"

#include "core/fail.hpp"
#include "measure/latency.hpp"
#include "measure/layer_profile.hpp"
#include "measure/sampler.hpp"
#include "prepare/prepare.hpp"

namespace trtdyno {
namespace {

void check_backend(const runtime::Backend& backend, const MeasureOptions& options) {
  const runtime::Capabilities can = backend.capabilities();
  const std::string name = backend.identity().name;
  if (options.copies && !can.gpu)
    reject(
        "--copies times transfers to and from a GPU, and {} has none; leave it out, or use a GPU "
        "backend",
        name);
  if (options.cuda_graph == true && !can.gpu)
    reject("--cuda-graph does not apply to {}; leave it out, or use a GPU backend", name);
  if (options.profile_layers && !can.profiles_layers)
    reject("{} cannot time layers; use --backend tensorrt or ort-cpu", name);
}

/// Opens a session and runs its first inference, which counts as loading.
std::unique_ptr<runtime::Session> start_session(const runtime::Engine& engine,
                                                const TensorMap& inputs,
                                                const MeasureOptions& options,
                                                const Reporter& reporter, Result& result) {
  reporter.throw_if_cancelled();
  reporter.progress({.stage = "loading", .cancellable = false});
  const Nanos start = now();
  auto session = engine.open(
      {.copies = options.copies, .cuda_graph = options.cuda_graph, .reporter = reporter});
  session->set_inputs(inputs);
  session->submit();
  session->collect();
  result.wall_ms.load = result.wall_ms.load.value_or(0) + ms_since(start);
  result.mode = {.copies = options.copies, .cuda_graph = session->uses_cuda_graph()};
  reporter.progress({.stage = "loading", .fraction = 1});
  return session;
}

Result measure_prepared(const prepare::Prepared& prepared, const MeasureOptions& options,
                        const Reporter& reporter) {
  const prepare::EngineData& loaded = prepare::data_of(prepared.engine);
  const TensorMap inputs = prepared.make_inputs();
  Result result = loaded.origin;
  result.id = result.name;
  for (const Port& port : loaded.signature.inputs)
    result.inputs.push_back({port.name, port.dtype, inputs.at(port.name).shape()});
  if (prepared.inputs) {
    result.batch = prepared.inputs->batch();
    if (const std::size_t count = prepared.inputs->iterations(); count > 1) {
      reporter.warn(
          fmt::format("the inputs have {} iterations, and only the first is measured", count));
    }
  }
  {
    const auto session = start_session(*loaded.engine, inputs, options, reporter, result);
    measure::SerialSchedule schedule(*session);
    measure::measure_latency(schedule, options, loaded.backend->capabilities().gpu, reporter,
                             result);
  }
  if (options.profile_layers && result.status == Status::ok) {
    result.layers = measure::profile_layers(*loaded.engine, inputs, reporter);
    if (reporter.cancelled()) result.status = Status::interrupted;
  }
  result.notes = reporter.notes();
  result.warnings = reporter.warnings();
  return result;
}

}  // namespace

Result bench(const Model& model, const Options& options, const MeasureOptions& measure) {
  measure::check_options(measure);
  const Reporter reporter(options.observer);
  const prepare::Intent intent{.runs_inputs = true, .check_backend = [&](const auto& backend) {
                                 check_backend(backend, measure);
                               }};
  return measure_prepared(prepare::prepare(model, options, intent, reporter), measure, reporter);
}

Result bench(const Engine& engine, const InputOptions& inputs, const MeasureOptions& measure,
             const Observer& observer) {
  measure::check_options(measure);
  const prepare::EngineData& loaded = prepare::data_of(engine);
  check_backend(*loaded.backend, measure);
  const Reporter reporter(observer);
  for (const std::string& warning : loaded.reporter.warnings()) reporter.warn(warning);
  return measure_prepared(prepare::with_inputs(engine, inputs, reporter), measure, reporter);
}

}  // namespace trtdyno
