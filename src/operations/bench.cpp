#include "trtdyno/bench.hpp"

#include "core/fail.hpp"
#include "measure/latency.hpp"
#include "measure/measurement.hpp"
#include "measure/options.hpp"
#include "measure/repeats.hpp"
#include "operations/timed_engine.hpp"
#include "operations/trtexec/trtexec.hpp"

namespace trtdyno {
namespace {

using operations::TimedEngine;

Result measure_one_load(prepare::Prepared prepared, const MeasureOptions& options,
                        const Reporter& reporter, std::size_t repeat = 0) {
  TimedEngine timed(std::move(prepared), options, reporter);
  timed.set_repeat(repeat);
  return timed.finish(measure::take_samples(timed.schedule(), options, timed.capabilities().device,
                                            reporter, timed.result(), timed.loads()));
}

/// Once cancelled, it keeps the loads that have timings, or else the one that has none.
std::vector<Result> measure_loads(const Model& model, const Options& options,
                                  MeasureOptions measure, const Reporter& reporter) {
  std::vector<Result> loads;
  try {
    while (std::ssize(loads) < measure.repeat && (loads.empty() || !reporter.cancelled())) {
      Result load = measure_one_load(operations::prepare_for(model, options, measure, reporter),
                                     measure, reporter, loads.size());
      if (load.latency_ms || loads.empty()) loads.push_back(std::move(load));
      measure.profile_layers = false;
    }
  } catch (const Cancelled&) {
    if (loads.empty()) throw;
  }
  if (reporter.cancelled()) loads.back().status = Status::interrupted;
  return loads;
}

Result conclude(Result result, const MeasureOptions& options, const Reporter& reporter) {
  if (options.latency_limit && result.latency_ms) {
    result.latency_limit =
        measure::check_limit(result.latency_ms->samples, *options.latency_limit, reporter);
    // A queue that grows passes any limit, in time.
    result.latency_limit->met &= !result.mode.value_or(Mode{}).overloaded;
  }
  reporter.add_to(result);
  return result;
}

}  // namespace

Result bench(const Model& model, const Options& options, const MeasureOptions& measure) {
  measure::check_options(measure);
  if (trtexec::is_chosen(options)) return trtexec::bench(model, options, measure);
  const Reporter reporter(options.observer);
  return conclude(measure::combine_repeats(measure_loads(model, options, measure, reporter),
                                           measure.target_error, reporter),
                  measure, reporter);
}

Result bench(const Engine& engine, const InputOptions& inputs, const MeasureOptions& measure,
             const Observer& observer) {
  measure::check_options(measure);
  if (measure.repeat > 1)
    reject("--repeat loads a model afresh, and this engine is already loaded; give the model");
  const prepare::EngineData& loaded = prepare::data_of(engine);
  operations::check_backend(*loaded.backend, measure);
  const Reporter reporter(observer);
  for (const Diagnostic& heard : loaded.reporter.diagnostics()) {
    if (heard.severity == Severity::warning) reporter.report(heard);
  }
  prepare::Prepared prepared = prepare::with_inputs(engine, inputs, reporter);
  if (prepared.inputs) prepared.inputs->require_real_work();
  return conclude(measure_one_load(std::move(prepared), measure, reporter), measure, reporter);
}

}  // namespace trtdyno
