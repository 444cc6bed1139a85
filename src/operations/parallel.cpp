#include "core/fail.hpp"
#include "measure/latency.hpp"
#include "measure/measurement.hpp"
#include "measure/repeats.hpp"
#include "operations/timed_engine.hpp"
#include "trtdyno/compare.hpp"

namespace trtdyno {
namespace {

using operations::TimedEngine;

/// What all jobs must have in common.
MeasureOptions shared_options(const std::vector<Job>& jobs) {
  if (jobs.size() < 2)
    reject("--parallel needs two models or more; for one model on several streams, use --streams");
  const auto shared_part = [](MeasureOptions options) {
    options.copies = false;
    options.cuda_graph.reset();
    return options;
  };
  MeasureOptions shared = shared_part(jobs.front().measure);
  for (const Job& job : jobs) {
    if (shared_part(job.measure) != shared)
      reject(
          "--parallel measures all models at once, so of the measuring options only copies and "
          "cuda-graph may differ between them");
  }
  if (shared.streams || shared.rate_per_s || shared.flush_l2 || shared.latency_limit) {
    reject(
        "--parallel is a load mode of its own; leave out --streams, --rate, --flush-l2 and "
        "--latency-limit");
  }
  return shared;
}

/// The GPU whose sensors stand for the round; empty if all run on the CPU.
GpuIdentity gpu_of(const std::vector<TimedEngine>& engines, bool for_energy) {
  GpuIdentity gpu;
  for (const TimedEngine& timed : engines) {
    const GpuIdentity own = timed.capabilities().device;
    if (gpu.uuid.empty()) gpu = own;
    if (for_energy && !own.uuid.empty() && own != gpu)
      reject(
          "--energy reads one device, and these models are on several GPUs; measure each GPU's "
          "models apart");
  }
  return gpu;
}

Result describe_round(std::vector<TimedEngine>& engines) {
  Result round{.id = "round", .name = "round", .batch = 0};
  Mode& mode = round.mode.emplace(
      Mode{.load = "lockstep", .cuda_graph = true, .streams = static_cast<int>(engines.size())});
  for (TimedEngine& timed : engines) {
    Mode& own = timed.result().mode.emplace(timed.result().mode.value_or(Mode{}));
    own.load = mode.load;
    mode.copies |= own.copies;
    mode.cuda_graph &= own.cuda_graph;
    round.batch = round.batch.value_or(0) + timed.result().batch.value_or(1);
  }
  return round;
}

std::unique_ptr<measure::Schedule> in_lockstep(const std::vector<TimedEngine>& engines) {
  measure::Sessions sessions;
  for (const TimedEngine& timed : engines) sessions.push_back(timed.sessions().front());
  return measure::lockstep(sessions);
}

/// Each job's result, and then the round's.
std::vector<Result> measure_one_load(const std::vector<Job>& jobs, MeasureOptions options,
                                     const Reporter& reporter) {
  std::vector<TimedEngine> engines = operations::open_timed_engines(jobs, true);
  std::unique_ptr<measure::Schedule> schedule = in_lockstep(engines);
  measure::Loads loads = engines.front().loads();
  loads.renew = [&]() -> measure::Schedule& {
    for (TimedEngine& timed : engines) timed.renew();
    return *(schedule = in_lockstep(engines));
  };
  const GpuIdentity gpu = gpu_of(engines, options.energy.has_value());
  Result round = describe_round(engines);
  measure::Samples samples = measure::take_samples(*schedule, options, gpu, reporter, round, loads);
  if (samples.size() == 0) throw Cancelled();

  std::vector<Result> results;
  for (std::size_t index = 0; index < engines.size(); ++index) {
    Result& result = engines[index].result();
    result.status = round.status;
    if (engines[index].capabilities().device == gpu) result.conditions = round.conditions;
    results.push_back(engines[index].finish(std::move(samples.members[index]), false));
  }
  options.copies = round.mode.value_or(Mode{}).copies;
  measure::summarise(std::move(samples), options, !gpu.uuid.empty(), reporter, round);
  measure::warn_if_unconverged(round, options, reporter);
  results.push_back(std::move(round));
  return results;
}

}  // namespace

Report bench_parallel(const std::vector<Job>& jobs, const Observer& observer) {
  const MeasureOptions options = shared_options(jobs);
  const Reporter reporter(observer);
  std::vector<std::vector<Result>> loads(jobs.size() + 1);
  try {
    for (int load = 0; load < options.repeat; ++load) {
      std::vector<Result> results = measure_one_load(jobs, options, reporter);
      for (std::size_t index = 0; index < results.size(); ++index)
        loads[index].push_back(std::move(results[index]));
    }
  } catch (const Cancelled&) {
    if (loads.front().empty()) throw;
    for (std::vector<Result>& own : loads) own.back().status = Status::interrupted;
  }

  Report report;
  for (const std::vector<Result>& own : loads)
    report.results.push_back(measure::combine_repeats(own, options.target_error, reporter));
  reporter.add_to(report.round.emplace(std::move(report.results.back())));
  report.results.pop_back();
  return report;
}

}  // namespace trtdyno
