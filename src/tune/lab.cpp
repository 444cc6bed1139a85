#include "tune/lab.hpp"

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

Lab::Lab(const Options& options, const InputOptions& inputs, const TuneOptions& tune,
         Reporter reporter)
    : options_{options.backend, inputs, {}, options.load, options.cache},
      objective_(tune.objective),
      reporter_(std::move(reporter)),
      runners_(tune.workers.empty() ? std::vector<WorkerOptions>(1) : tune.workers) {
  options_.observer = {.on_message =
                           [next = reporter_](Severity severity, std::string_view text) {
                             if (severity == Severity::log) next.log(text);
                           },
                       .cancelled = reporter_.observer().cancelled};
  options_.cache.engines = options_.cache.fresh = false;
  meet_workers();
  if (objective_ == "energy" && !findings_.has_power_sensor)
    reject("--objective energy: no power sensor works; `trtdyno doctor` shows why");
  options_.backend.name = backend_.name;
  if (backend_.name == "tensorrt" && options_.cache.timing_cache.empty())
    options_.cache.timing_cache = scratch_.emplace().path() / "timing.cache";
  const bool all_here = std::ranges::all_of(tune.workers, &Names::empty, &WorkerOptions::command);
  const int spare = std::min(usable_cores() / kCoresForEachBuilder, kMostBuilders);
  if (backend_.name == "tensorrt-rtx" && all_here && spare > 0 &&
      !holds(options.recipe.builder.target_gpus, "current")) {
    const WorkerOptions builder{.timeout = tune.workers.empty() ? std::nullopt
                                                                : tune.workers.front().timeout};
    // A builder that sees a GPU opens a context on it, which every timing would warn of.
    builders_.emplace(std::vector(static_cast<std::size_t>(spare), builder),
                      Names{"CUDA_VISIBLE_DEVICES="});
  }
}

void Lab::meet_workers() {
  for (std::size_t count = 0; count < runners_.size(); ++count) {
    const worker::Reply reply = runners_.execute(
        {{Operation::describe, {.backend = options_.backend, .observer = reporter_.observer()}}});
    const BackendIdentity& found = reply.report.results.at(0).backend;
    if (count > 0 && std::tie(found.name, found.version, found.device) !=
                         std::tie(backend_.name, backend_.version, backend_.device))
      reject("the workers differ: {} and {}. Tune for each apart",
             report::describe_backend(backend_), report::describe_backend(found));
    backend_ = found;
    findings_ = reply.payload;
  }
}

worker::Parameters Lab::order_for(Operation operation) const {
  worker::Parameters order{.operation = operation, .options = options_, .keeps_caches = true};
  if (operation != Operation::build) order.options.cache.timing_cache.clear();
  return order;
}

Specimen Lab::build(Draft draft) {
  ++builds_;
  if (!findings_.capabilities.builds_plans) return {draft, draft.model};
  worker::Request request{order_for(Operation::build), {draft.model}};
  Options& options = request.parameters.options;
  options.recipe = draft.recipe;
  options.load = {};
  options.cache.runtime_cache.clear();
  if (builders_) options.backend.device.reset();
  worker::Reply reply;
  (builders_ ? *builders_ : runners_).with_worker(reporter_, [&](worker::Executor& worker) {
    reply = worker.execute(request);
  });
  if (!reply.plan) fail("the worker sent no engine");
  return {std::move(draft), *reply.plan};
}

Result Lab::bench(worker::Executor& runner, const Model& model,
                  const MeasureOptions& measure) const {
  worker::Parameters order = order_for(Operation::bench);
  order.measure = measure;
  Result result = runner.execute({order, {model}}).report.results.at(0);
  reporter_.throw_if_cancelled();
  return result;
}

Report Lab::race(worker::Executor& runner, const Model& baseline, const Model& candidate,
                 Seconds most) const {
  if (objective_ == "latency") {
    worker::Parameters order = order_for(Operation::compare);
    order.compare.max_time = most;
    Report report = runner.execute({order, {baseline, candidate}}).report;
    reporter_.throw_if_cancelled();
    return report;
  }
  MeasureOptions measure{.max_time = most, .streams = kStreams};
  if (objective_ == "energy") measure = {.energy = EnergyOptions{}};
  Report report{{bench(runner, baseline, measure), bench(runner, candidate, measure)}};
  report.comparisons = {ratio_of(cost_in(report.results.front()), cost_in(report.results.back()))};
  return report;
}

Sheet Lab::answer(worker::Executor& runner, const Model& model, const Sheet& inputs) const {
  worker::Request request{order_for(Operation::run), {model}};
  request.parameters.batches = inputs.batches;
  return {inputs.samples, runner.execute(std::move(request)).payload.batches};
}

}  // namespace trtdyno::tuning
