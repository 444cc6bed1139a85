#include "tune/workers.hpp"

#include <cmath>

#include "core/system.hpp"
#include "report/result_text.hpp"
#include "stats/paired.hpp"

namespace trtdyno::tuning {
namespace {

using worker::Operation;

constexpr int kStreams = 2;
constexpr int kCoresForEachBuilder = 4;
constexpr int kMostBuilders = 3;

struct Cost {
  double value;
  /// The reach of its interval, as a share.
  std::optional<double> doubt;
};

Cost cost_in(const Result& result) {
  const auto reach = [](const std::optional<Interval>& ends) {
    return ends && ends->lo > 0 ? std::optional(std::log(ends->hi / ends->lo) / 2) : std::nullopt;
  };
  if (result.energy) {
    const std::optional<double> mj = result.energy->mj_per_inference;
    if (!mj) reject("--objective energy: this board's total power is not known");
    return {*mj, reach(result.energy->mj_interval)};
  }
  // With the streams kept full, the rate is known as well as the latency is.
  return {1 / result.throughput.value_or(Throughput{}).samples_per_s,
          reach(result.latency_ms.value_or(Distribution{}).median_interval)};
}

Comparison ratio_of(const Cost& baseline, const Cost& candidate) {
  const double gain = std::log(baseline.value / candidate.value);
  Comparison found{.margin = CompareOptions{}.margin, .speedup = std::exp(gain)};
  if (!baseline.doubt || !candidate.doubt) return found;
  const double doubt = std::hypot(*baseline.doubt, *candidate.doubt);
  found.verdict = stats::judge({gain - doubt, gain + doubt}, found.margin);
  found.speedup_interval = {std::exp(gain - doubt), std::exp(gain + doubt)};
  return found;
}

}  // namespace

Workers::Workers(const Options& options, const InputOptions& inputs, Profile shape_ranges,
                 const TuneOptions& tune, Reporter reporter)
    : options_{options.backend, inputs, {}, options.load, options.cache},
      shape_ranges_(std::move(shape_ranges)),
      objective_(tune.objective),
      reporter_(std::move(reporter)),
      runners_(tune.workers.empty() ? std::vector<WorkerOptions>(1) : tune.workers) {
  options_.observer = {.on_message =
                           [next = reporter_](Severity severity, std::string_view text) {
                             if (severity == Severity::log) next.log(text);
                           },
                       .cancelled = reporter_.observer().cancelled};
  options_.cache.engines = options_.cache.fresh = false;
  describe_workers();
  if (objective_ == "energy" && !features_.has_power_sensor)
    reject("--objective energy: no power sensor works; `trtdyno doctor` shows why");
  options_.backend.name = backend_.name;
  if (features_.capabilities.uses_timing_cache && options_.cache.timing_cache.empty())
    options_.cache.timing_cache = scratch_.emplace().path() / "timing.cache";
  const bool all_here = std::ranges::all_of(tune.workers, &Names::empty, &WorkerOptions::command);
  const int spare = std::min(usable_cores() / kCoresForEachBuilder, kMostBuilders);
  if (features_.capabilities.builds_without_gpu && all_here && spare > 0 &&
      !holds(options.recipe.builder.target_gpus, "current")) {
    const WorkerOptions builder{.timeout = tune.workers.empty() ? std::nullopt
                                                                : tune.workers.front().timeout};
    // A builder that sees a GPU opens a context on it, which every timing would warn of.
    builders_.emplace(std::vector(static_cast<std::size_t>(spare), builder),
                      Names{"CUDA_VISIBLE_DEVICES="});
  }
}

void Workers::describe_workers() {
  for (std::size_t count = 0; count < runners_.size(); ++count) {
    const worker::Reply reply = runners_.execute(
        {{Operation::describe, {.backend = options_.backend, .observer = reporter_.observer()}}});
    const BackendIdentity& found = reply.report.results.at(0).backend;
    if (count > 0 && std::tie(found.name, found.version, found.device) !=
                         std::tie(backend_.name, backend_.version, backend_.device))
      reject("the workers differ: {} and {}. Tune for each apart",
             report::describe_backend(backend_), report::describe_backend(found));
    backend_ = found;
    features_ = reply.payload;
  }
}

worker::Parameters Workers::parameters_for(Operation operation) const {
  worker::Parameters parameters{.operation = operation, .options = options_, .keeps_caches = true};
  if (operation != Operation::build) parameters.options.cache.timing_cache.clear();
  return parameters;
}

BuiltVariant Workers::build(ConvertedVariant converted) {
  ++builds_;
  if (!features_.capabilities.builds_plans) return {converted, converted.model};
  worker::Request request{parameters_for(Operation::build), {converted.model}};
  Options& options = request.parameters.options;
  options.recipe = converted.recipe;
  if (options.recipe.builder.profiles.empty() && !shape_ranges_.empty())
    options.recipe.builder.profiles = {shape_ranges_};
  // The search judges each variant by its own budget.
  options.recipe.check = holds(Names{"", "fp32"}, options.recipe.precision);
  options.load = {};
  options.cache.runtime_cache.clear();
  if (builders_) options.backend.device.reset();
  worker::Reply reply;
  (builders_ ? *builders_ : runners_).with_worker(reporter_, [&](worker::Executor& worker) {
    reply = worker.execute(request);
  });
  if (!reply.plan) fail("the worker sent no engine");
  return {std::move(converted), *reply.plan};
}

Result Workers::bench(worker::Executor& runner, const Model& model,
                      const MeasureOptions& measure) const {
  worker::Parameters parameters = parameters_for(Operation::bench);
  parameters.measure = measure;
  Result result = runner.execute({parameters, {model}}).report.results.at(0);
  reporter_.throw_if_cancelled();
  return result;
}

Report Workers::race(worker::Executor& runner, const Model& baseline, const Model& candidate,
                     Seconds most) const {
  if (objective_ == "latency") {
    worker::Parameters parameters = parameters_for(Operation::compare);
    parameters.compare.max_time = most;
    Report report = runner.execute({parameters, {baseline, candidate}}).report;
    reporter_.throw_if_cancelled();
    return report;
  }
  MeasureOptions measure{.max_time = most, .streams = kStreams};
  if (objective_ == "energy") measure = {.energy = EnergyOptions{}};
  Report report{{bench(runner, baseline, measure), bench(runner, candidate, measure)}};
  report.comparisons = {ratio_of(cost_in(report.results.front()), cost_in(report.results.back()))};
  return report;
}

tasks::Runner Workers::runner_for(worker::Executor& runner, const Model& model) const {
  return [&](std::span<const data::Batch> batches, tasks::Task& task) {
    worker::Request request{parameters_for(Operation::run), {model}};
    for (const data::Batch& batch : batches) request.parameters.batches.push_back(batch.inputs);
    const std::vector<TensorMap> outputs = runner.execute(std::move(request)).payload.batches;
    for (std::size_t at = 0; at < batches.size(); ++at) task.add(batches[at], outputs.at(at));
  };
}

}  // namespace trtdyno::tuning
