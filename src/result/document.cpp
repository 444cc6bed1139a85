#include "result/document.hpp"

#include <array>

#include "core/redact.hpp"
#include "core/reporter.hpp"
#include "core/system.hpp"
#include "result/accuracy_json.hpp"
#include "result/fields.hpp"
#include "result/precision_json.hpp"
#include "result/reading.hpp"

namespace trtdyno::result {
namespace {

using result::encode;

Json encode(const Distribution& times) {
  return {{"count", times.count},
          {"min", times.min},
          {"mean", times.mean},
          {"median", times.median},
          {"p90", times.p90},
          {"p95", times.p95},
          {"p99", times.p99},
          {"max", times.max},
          {"stddev", times.stddev},
          {"median_interval", encode(times.median_interval)},
          {"converged", times.converged},
          {"samples", times.samples}};
}

Json encode(const BackendIdentity& backend) {
  if (backend.name.empty()) return nullptr;
  return {{"name", backend.name},
          {"version", backend.version},
          {"driver", text_or_null(backend.driver)},
          {"library", text_or_null(backend.library)},
          {"device", text_or_null(backend.device)},
          {"threads", backend.threads}};
}

Json encode(const Mode& mode) {
  return {
      {"load", mode.load},         {"copies", mode.copies},        {"cuda_graph", mode.cuda_graph},
      {"flush_l2", mode.flush_l2}, {"streams", mode.streams},      {"rate_per_s", mode.rate_per_s},
      {"poisson", mode.poisson},   {"overloaded", mode.overloaded}};
}

Json encode(const Energy& energy) {
  return {{"source", energy.source},
          {"rule", text_or_null(energy.rule)},
          {"window_s", energy.window_s},
          {"mj_per_inference", energy.mj_per_inference},
          {"mj_interval", encode(energy.mj_interval)},
          {"mj_per_sample", energy.mj_per_sample},
          {"above_idle_mj_per_inference", energy.above_idle_mj_per_inference},
          {"above_idle_mj_interval", encode(energy.above_idle_mj_interval)},
          {"above_idle_mj_per_sample", energy.above_idle_mj_per_sample},
          {"mean_w", energy.mean_w},
          {"w_interval", encode(energy.w_interval)},
          {"stddev_w", energy.stddev_w},
          {"idle_w", energy.idle_w},
          {"sampled_w", energy.sampled_w},
          {"rails_w", energy.rails_w},
          {"samples_w", energy.samples_w}};
}

Json encode(const std::optional<Range>& range) {
  return range ? Json{{"min", range->min}, {"max", range->max}} : Json();
}

Json encode(const Conditions& seen) {
  return {{"gpu_uuid", text_or_null(seen.gpu_uuid)},
          {"driver", text_or_null(seen.driver)},
          {"power_mode", text_or_null(seen.power_mode)},
          {"l4t", text_or_null(seen.l4t)},
          {"gpu_clock_mhz", encode(seen.gpu_clock_mhz)},
          {"memory_clock_mhz", encode(seen.memory_clock_mhz)},
          {"temperature_c", encode(seen.temperature_c)},
          {"peak_memory_bytes", seen.peak_memory_bytes},
          {"process_memory_bytes", seen.process_memory_bytes},
          {"partitioned", seen.partitioned},
          {"other_processes", seen.other_processes},
          {"throttled_share", seen.throttled_share},
          {"throttle_reasons", seen.throttled_share ? Json(seen.throttle_reasons) : Json()}};
}

Json encode(const LimitCheck& check) {
  return {{"percentile", check.percentile},
          {"limit_ms", check.limit_ms},
          {"value_ms", check.value_ms},
          {"upper_bound_ms", check.upper_bound_ms},
          {"met", check.met}};
}

Json encode(const Comparison& comparison) {
  return {{"baseline", comparison.baseline},
          {"candidate", comparison.candidate},
          {"verdict", to_string(comparison.verdict)},
          {"speedup", comparison.speedup},
          {"speedup_interval", encode(comparison.speedup_interval)},
          {"margin", comparison.margin},
          {"pairs", comparison.pairs}};
}

Json encode(const LayerTime& layer) {
  return {{"name", layer.name},
          {"onnx_nodes", layer.onnx_nodes},
          {"mean_ms", layer.mean_ms},
          {"median_ms", layer.median_ms},
          {"median_interval_ms", encode(layer.median_interval_ms)},
          {"share", layer.share},
          {"type", text_or_null(layer.type)},
          {"precision", text_or_null(layer.precision)}};
}

void add_measurements(const Result& result, Json& json) {
  if (!result.outputs.empty()) json["outputs"] = result.outputs;
  if (!result.rewrites.empty()) json["rewrites"] = FieldWriter().write(result.rewrites);
  if (result.input_sets) json["input_sets"] = *result.input_sets;
  if (result.mode) json["mode"] = encode(*result.mode);
  if (result.warmup_count) json["warmup_count"] = *result.warmup_count;
  if (result.throughput) {
    json["throughput"] = {{"inferences_per_s", result.throughput->inferences_per_s},
                          {"samples_per_s", result.throughput->samples_per_s}};
  }
  if (result.latency_limit) json["latency_limit"] = encode(*result.latency_limit);
  if (result.conditions) json["conditions"] = encode(*result.conditions);
  if (result.energy) json["energy"] = encode(*result.energy);
  if (!result.repeat_medians_ms.empty()) json["repeat_medians_ms"] = result.repeat_medians_ms;
  if (result.preprocessing) json["preprocessing"] = encode(*result.preprocessing);
  if (result.accuracy) json["accuracy"] = encode(*result.accuracy);
  if (result.task) json["task"] = encode(*result.task);
  if (result.check) json["check"] = encode(*result.check);
  if (result.latency_ms) json["latency_ms"] = encode(*result.latency_ms);
  for (const auto& [phase, times] : result.phases_ms) json["phases_ms"][phase] = encode(times);
  for (const LayerTime& layer : result.layers) json["layers"].push_back(encode(layer));
}

void add_derived(const Result& result, Json& json) {
  if (!result.tag.empty()) json["tag"] = result.tag;
  if (!result.time.empty()) json["time"] = result.time;
  for (const LimitCheck& check : result.latency_limits)
    json["latency_limits"].push_back(encode(check));
  FieldWriter writer;
  if (result.capacity) json["capacity"] = writer.write(*result.capacity);
  if (result.cost) json["cost"] = writer.write(*result.cost);
  if (result.generation) json["generation"] = writer.write(*result.generation);
  if (result.serving) json["serving"] = writer.write(*result.serving);
  if (!result.explanation) return;
  json["explanation"] = writer.write(*result.explanation);
  json["findings"] = writer.write(result.findings);
}

const char* command_of(const Report& report) {
  if (report.tuning) return "tune";
  if (!report.comparisons.empty()) return "compare";
  if (report.results.empty()) return "bench";
  if (report.results.front().check) return "check";
  if (report.results.front().explanation) return "explain";
  if (report.results.front().serving) return "export";
  return report.results.front().task || report.results.front().accuracy ? "eval" : "bench";
}

Json describe_system() {
  return {{"trtdyno", trtdyno_version()},
          {"time", utc_timestamp()},
          {"os", operating_system()},
          {"cpu", cpu_name()},
          {"cores", usable_cores()}};
}

}  // namespace

std::string_view to_string(Status status) {
  if (status == Status::ok) return "ok";
  return status == Status::failed ? "failed" : "interrupted";
}

std::string_view to_string(Verdict verdict) {
  constexpr std::array kNames{"faster", "slower", "equivalent", "undecided"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

const Result* best_within_limit(const std::vector<Result>& results) {
  const auto rate = [](const Result& result) {
    const bool eligible =
        result.status == Status::ok && result.latency_limit && result.latency_limit->met;
    if (eligible && result.capacity)
      return result.capacity->rate_per_s * static_cast<double>(result.batch.value_or(1));
    return eligible ? result.throughput.value_or(Throughput{}).samples_per_s : 0;
  };
  const auto best = std::ranges::max_element(results, {}, rate);
  return best != results.end() && rate(*best) > 0 ? &*best : nullptr;
}

bool misses_limit(const std::vector<Result>& results) {
  const auto limited = [](const Result& result) { return result.latency_limit.has_value(); };
  return std::ranges::any_of(results, limited) && best_within_limit(results) == nullptr;
}

Json encode(const Result& result) {
  const WallTimes& wall = result.wall_ms;
  Json json{
      {"id", result.id},
      {"name", result.name},
      {"status", to_string(result.status)},
      {"error", text_or_null(result.error)},
      {"model",
       {{"path", text_or_null(result.model.path)}, {"hash", text_or_null(result.model.hash)}}},
      {"backend", encode(result.backend)},
      {"precision", encode(result.precision)},
      {"recipe", result.recipe},
      {"engine_cache", text_or_null(result.engine_cache)},
      {"inputs", result.inputs},
      {"batch", result.batch},
      {"notes", result.notes},
      {"warnings", result.warnings},
      {"diagnostics", encode(result.diagnostics)},
      {"wall_ms",
       {{"build", wall.build},
        {"load", wall.load},
        {"warmup", wall.warmup},
        {"measure", wall.measure}}},
  };
  add_measurements(result, json);
  add_derived(result, json);
  return json;
}

Json make_document(const std::string& command, const std::vector<Result>& results,
                   const std::vector<Diagnostic>& own) {
  Names all = texts_of(own, Severity::warning);
  Json encoded = Json::array();
  for (const Result& result : results) {
    std::ranges::copy_if(result.warnings, std::back_inserter(all),
                         [&](const std::string& text) { return !holds(all, text); });
    encoded.push_back(encode(result));
  }
  return {{"format", kFormat}, {"command", command},         {"system", describe_system()},
          {"warnings", all},   {"diagnostics", encode(own)}, {"results", std::move(encoded)}};
}

Json make_report_document(const std::string& command, const Report& report,
                          const std::vector<Diagnostic>& own) {
  Json document = make_document(command, report.results, own);
  if (report.round) {
    document["round"] = encode(*report.round);
    Json& warnings = document.at("warnings");
    for (const std::string& text : report.round->warnings) {
      if (!holds(warnings.get_ref<const Json::array_t&>(), Json(text))) warnings.push_back(text);
    }
  }
  for (const Comparison& comparison : report.comparisons)
    document["comparisons"].push_back(encode(comparison));
  for (const AccuracyComparison& comparison : report.accuracy_comparisons)
    document["accuracy_comparisons"].push_back(encode(comparison));
  for (const TaskComparison& comparison : report.task_comparisons)
    document["task_comparisons"].push_back(encode(comparison));
  if (report.accuracy_gate) document["accuracy_gate"] = FieldWriter().write(*report.accuracy_gate);
  if (!report.time_differences.empty())
    document["time_differences"] = FieldWriter().write(report.time_differences);
  if (report.tuning) document["tuning"] = encode(*report.tuning);
  if (const Result* const best = best_within_limit(report.results)) document["best"] = best->id;
  return document;
}

}  // namespace trtdyno::result

std::string trtdyno::to_json(const Report& report) {
  return dump(redacted(result::make_report_document(result::command_of(report), report)));
}

std::string trtdyno::to_json(const Result& result) { return to_json(Report{{result}}); }
