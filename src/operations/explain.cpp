#include "trtdyno/explain.hpp"

#include "core/fail.hpp"
#include "explain/attribution.hpp"
#include "explain/device_limits.hpp"
#include "explain/differences.hpp"
#include "explain/findings.hpp"
#include "operations/check_side.hpp"
#include "operations/timed_engine.hpp"
#include "prepare/free_batch.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno {
namespace {

using namespace std::chrono_literals;
using operations::TimedEngine;

constexpr Seconds kUsualTime = 3s;

Result time_once(const prepare::Prepared& prepared, const MeasureOptions& options,
                 const Reporter& reporter) {
  TimedEngine timed(prepared, options, reporter);
  Result result = timed.finish(timed.take_samples(options, reporter));
  reporter.throw_if_cancelled();
  return result;
}

/// Copies that the run left out are no part of its time, and so no finding.
explaining::GpuRun time_the_rest(const prepare::Prepared& prepared, const MeasureOptions& options,
                                 const Reporter& reporter) {
  const Result other = time_once(prepared, {.max_time = 1s, .copies = true}, reporter.quiet());
  const auto median = [&](const char* phase) { return other.phases_ms.at(phase).median; };
  explaining::GpuRun run;
  if (options.copies) {
    run = {median("copy_in"), median("copy_out")};
  } else if (const double ms = median("copy_in") + median("copy_out"); ms > median("compute") / 2) {
    reporter.note("copies-left-out",
                  "copying the inputs and outputs would add {ms:.3g} ms; --copies counts that in",
                  fmt::arg("ms", ms));
  }
  if (options.cuda_graph == false && other.mode.value_or(Mode{}).cuda_graph)
    run.with_graph_ms = median("compute");
  return run;
}

/// An engine's is the one that its manifest names, if that is unchanged.
std::optional<Model> source_of(const Model& model, const Reporter& reporter) {
  const runtime::ModelData& data = runtime::data_of(model);
  if (data.onnx) return model;
  if (auto source =
          data.manifest ? operations::find_source(data, data.manifest->source) : std::nullopt)
    return source;
  reporter.warn(
      "no-source-model",
      "the engine's ONNX model is not at hand, so its layers have no multiply-adds or bytes; "
      "give that model, with the engine's build options");
  return std::nullopt;
}

Result explain_one(const Job& job) {
  const Reporter reporter(job.options.observer);
  MeasureOptions options = job.measure;
  options.profile_layers = true;
  if (!options.max_time && options.length == RunLength{}) options.max_time = kUsualTime;
  const prepare::Prepared prepared =
      operations::prepare_for(job.model, job.options, options, reporter);
  const prepare::EngineData& loaded = prepare::data_of(prepared.engine);
  const runtime::Capabilities can = loaded.backend->capabilities();
  Result result = time_once(prepared, options, reporter);

  const std::optional<Model> source =
      source_of(prepare::with_batch_freed(job.model, job.options, reporter.quiet()), reporter);
  const explaining::ModelWork work =
      source ? explaining::work_of(*runtime::onnx_of(*source).graph, result.inputs)
             : explaining::ModelWork();
  result.explanation = explaining::attribute(
      result.layers,
      can.builds_plans ? loaded.engine->details().layers : std::vector<runtime::EngineLayer>(),
      work, result.phases_ms.at("compute").median,
      can.gpu ? explaining::limits_of_gpu(cuda::find_device(job.options.backend.device),
                                          !result.recipe.contains("no-tf32"))
              : explaining::measure_limits(*loaded.backend));
  result.findings = explaining::find_inefficiencies(
      result, work,
      can.gpu ? std::optional(time_the_rest(prepared, options, reporter)) : std::nullopt);
  if (!job.name.empty()) result.name = job.name;
  reporter.add_to(result);
  return result;
}

}  // namespace

Report explain(const std::vector<Job>& jobs) {
  if (jobs.empty() || jobs.size() > 2)
    reject("explain takes one model or two, and got {}", jobs.size());
  for (const Job& job : jobs) {
    operations::check_job(job);
    const MeasureOptions& given = job.measure;
    if (given.streams || given.rate_per_s || given.max_rate || given.latency_limit ||
        given.price_per_hour || given.repeat > 1)
      reject(
          "explain times one inference after another, on one load; leave out the options for any "
          "other load");
  }
  Report report;
  std::ranges::transform(jobs, std::back_inserter(report.results), explain_one);
  const Names ids = operations::distinct_ids(names_of(report.results));
  for (std::size_t place = 0; place < ids.size(); ++place) report.results[place].id = ids[place];
  const auto& before = report.results.front().explanation;
  const auto& after = report.results.back().explanation;
  if (jobs.size() == 2 && before && after)
    report.time_differences = explaining::time_differences(*before, *after);
  return report;
}

}  // namespace trtdyno
