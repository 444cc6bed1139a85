#include "trtdyno/bench.hpp"

#include "core/fail.hpp"
#include "measure/capacity.hpp"
#include "measure/latency.hpp"
#include "measure/options.hpp"
#include "measure/repeats.hpp"
#include "operations/generate.hpp"
#include "operations/timed_engine.hpp"
#include "operations/trtexec/trtexec.hpp"
#include "stats/quantile.hpp"

namespace trtdyno {
namespace {

using operations::TimedEngine;

/// Searches for the rate, and then measures at it, which adds to what the search saw.
Result measure_at_capacity(prepare::Prepared prepared, const MeasureOptions& wanted,
                           const Reporter& reporter) {
  MeasureOptions options = wanted;
  options.rate_per_s = 1;
  if (!measure::is_fixed(options.length)) options.max_time = measure::time_cap(wanted) / 2;
  TimedEngine timed(std::move(prepared), options, reporter);
  const Capacity& found = timed.result().capacity.emplace(measure::find_capacity(
      timed.sessions(), wanted, timed.capabilities().error_between_processes, reporter));
  // Where no rate holds, a light load shows by how much.
  options.rate_per_s =
      found.rate_per_s > 0 ? found.rate_per_s : 100 / stats::mean(found.service_ms);
  timed.set_rate(*options.rate_per_s);
  measure::Samples samples = timed.take_samples(options, reporter);
  measure::add_service_times(timed.result(), samples.service, wanted, reporter);
  return timed.finish(std::move(samples), false);
}

Result measure_one_load(prepare::Prepared prepared, const MeasureOptions& options,
                        const Reporter& reporter, std::size_t repeat = 0) {
  if (options.max_rate) return measure_at_capacity(std::move(prepared), options, reporter);
  TimedEngine timed(std::move(prepared), options, reporter);
  timed.set_repeat(repeat);
  return timed.finish(timed.take_samples(options, reporter));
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
  measure::apply_limits(result, measure::limits_of(options), reporter);
  if (options.price_per_hour) measure::apply_price(result, *options.price_per_hour);
  reporter.add_to(result);
  return result;
}

}  // namespace

Result bench(const Model& model, const Options& options, const MeasureOptions& measure) {
  measure::check_options(measure);
  if (trtexec::is_chosen(options)) {
    if (options.inputs.generate)
      reject("--generate does not apply to the backend trtexec; use --backend tensorrt");
    return conclude(trtexec::bench(model, options, measure), measure, Reporter());
  }
  const Reporter reporter(options.observer);
  if (options.inputs.generate)
    return conclude(operations::bench_generation(model, options, measure, reporter), measure,
                    reporter);
  return conclude(measure::combine_repeats(measure_loads(model, options, measure, reporter),
                                           measure.target_error, reporter),
                  measure, reporter);
}

Result bench(const Engine& engine, const InputOptions& inputs, const MeasureOptions& measure,
             const Observer& observer) {
  measure::check_options(measure);
  if (measure.repeat > 1)
    reject("--repeat loads a model afresh, and this engine is already loaded; give the model");
  if (inputs.generate) reject("--generate loads the model for its own shapes; give the model");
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
