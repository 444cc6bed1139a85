#include "trtdyno/compare.hpp"

#include <random>

#include "core/fail.hpp"
#include "measure/condition_watch.hpp"
#include "measure/interleave.hpp"
#include "measure/sampler.hpp"
#include "operations/timed_engine.hpp"

namespace trtdyno {
namespace {

using namespace std::chrono_literals;
using operations::TimedEngine;

// ONNX Runtime's idle threads spin for a while, and so slow the model that runs next.
constexpr Nanos kSettlingOnCpu = 20ms;

void check_request(const std::vector<Job>& jobs, const CompareOptions& options) {
  if (jobs.size() < 2)
    reject("compare needs two models or more, or one with a list, such as --precision fp32,fp16");
  if (!(options.margin >= 0 && options.margin < 1))
    reject("--margin: expected 0% to under 100%, got {}%", 100 * options.margin);
  measure::check_options({.max_time = options.max_time});
  for (const Job& job : jobs) {
    const MeasureOptions& given = job.measure;
    if (given != MeasureOptions{.warmup = given.warmup,
                                .copies = given.copies,
                                .cuda_graph = given.cuda_graph,
                                .flush_l2 = given.flush_l2}) {
      reject(
          "a comparison is serial and stops by itself; of a job's measuring options, only warmup, "
          "copies, cuda_graph and flush_l2 apply");
    }
  }
}

void warm_up(TimedEngine& timed, measure::Schedule& schedule, const MeasureOptions& options) {
  const Nanos start = now();
  timed.result().warmup_count =
      measure::Sampler(schedule, options, timed.reporter()).warm_up().size();
  timed.result().wall_ms.warmup = ms_since(start);
}

void warn_of_doubts(const Comparison& comparison, const Result& baseline, const Result& candidate,
                    const Reporter& reporter) {
  if (baseline.batch != candidate.batch) {
    reporter.warn(
        "batches-differ",
        "the batches are {baseline} and {candidate}, and the verdict is on latency, not throughput",
        fmt::arg("baseline", baseline.batch.value_or(1)),
        fmt::arg("candidate", candidate.batch.value_or(1)));
  }
  if (comparison.verdict == Verdict::undecided && candidate.status == Status::ok) {
    reporter.warn("comparison-undecided",
                  "undecided after {0}; raise --max-time, or change --margin from {1:g}%",
                  plural(comparison.pairs, "pair"), 100 * comparison.margin,
                  fmt::arg("pairs", comparison.pairs), fmt::arg("margin", comparison.margin));
  }
}

}  // namespace

Report compare(const std::vector<Job>& jobs, const CompareOptions& options,
               const Observer& observer) {
  check_request(jobs, options);
  const Reporter reporter(observer);
  std::vector<TimedEngine> engines = operations::open_timed_engines(jobs, false);
  std::vector<measure::Contender> contenders;
  std::map<GpuIdentity, measure::ConditionWatch> watches;
  for (TimedEngine& timed : engines) {
    contenders.push_back(
        {&timed.schedule(), timed.capabilities().gpu ? Nanos{} : kSettlingOnCpu, timed.loads()});
    watches.try_emplace(timed.capabilities().device, timed.capabilities().device, reporter);
    warm_up(timed, timed.schedule(), jobs[contenders.size() - 1].measure);
  }

  for (auto& [uuid, watch] : watches) watch.start();
  const Nanos start = now();
  measure::Interleaving found =
      measure::interleave(contenders, options, reporter, std::random_device()());
  const double ms = ms_since(start);
  if (found.samples.back().size() == 0) throw Cancelled();
  std::map<GpuIdentity, std::optional<Conditions>> conditions;
  for (auto& [uuid, watch] : watches) conditions[uuid] = watch.finish();

  Report report{.comparisons = std::move(found.comparisons)};
  for (std::size_t index = 0; index < engines.size(); ++index) {
    Result& result = engines[index].result();
    result.status = reporter.cancelled() ? Status::interrupted : Status::ok;
    result.wall_ms.measure = ms;
    reporter.add_to(result);
    result.conditions = conditions.at(engines[index].capabilities().device);
    if (index > 0) {
      Comparison& comparison = report.comparisons[index - 1];
      comparison.baseline = report.results.front().id;
      comparison.candidate = result.id;
      warn_of_doubts(comparison, report.results.front(), result, engines[index].reporter());
    }
    report.results.push_back(engines[index].finish(std::move(found.samples[index]), false));
  }
  return report;
}

}  // namespace trtdyno
