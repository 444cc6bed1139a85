#include "result/document.hpp"

#include "core/system.hpp"

namespace trtdyno::result {
namespace {

Json encode(const std::optional<Interval>& interval) {
  return interval ? Json{interval->lo, interval->hi} : Json();
}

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
  return {{"load", mode.load},
          {"copies", mode.copies},
          {"cuda_graph", mode.cuda_graph},
          {"flush_l2", mode.flush_l2},
          {"streams", mode.streams}};
}

Json encode(const LayerTime& layer) {
  return {{"name", layer.name},
          {"onnx_nodes", layer.onnx_nodes},
          {"mean_ms", layer.mean_ms},
          {"median_ms", layer.median_ms},
          {"median_interval_ms", encode(layer.median_interval_ms)},
          {"share", layer.share}};
}

void add_measurements(const Result& result, Json& json) {
  if (result.mode) json["mode"] = encode(*result.mode);
  if (result.warmup_count) json["warmup_count"] = *result.warmup_count;
  if (result.throughput) {
    json["throughput"] = {{"inferences_per_s", result.throughput->inferences_per_s},
                          {"samples_per_s", result.throughput->samples_per_s}};
  }
  if (result.latency_ms) json["latency_ms"] = encode(*result.latency_ms);
  for (const auto& [phase, times] : result.phases_ms) json["phases_ms"][phase] = encode(times);
  for (const LayerTime& layer : result.layers) json["layers"].push_back(encode(layer));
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
      {"precision",
       {{"requested", text_or_null(result.precision.requested)},
        {"method", text_or_null(result.precision.method)},
        {"timing_only", result.precision.timing_only}}},
      {"recipe", result.recipe},
      {"engine_cache", text_or_null(result.engine_cache)},
      {"inputs", result.inputs},
      {"batch", result.batch},
      {"notes", result.notes},
      {"warnings", result.warnings},
      {"wall_ms",
       {{"build", wall.build},
        {"load", wall.load},
        {"warmup", wall.warmup},
        {"measure", wall.measure}}},
  };
  add_measurements(result, json);
  return json;
}

Json make_document(const std::string& command, const std::vector<Result>& results,
                   const Names& warnings) {
  Names all = warnings;
  Json encoded = Json::array();
  for (const Result& result : results) {
    std::ranges::copy_if(result.warnings, std::back_inserter(all),
                         [&](const std::string& text) { return !holds(all, text); });
    encoded.push_back(encode(result));
  }
  return {{"format", kFormat},
          {"command", command},
          {"system", describe_system()},
          {"warnings", all},
          {"results", std::move(encoded)}};
}

}  // namespace trtdyno::result

std::string trtdyno::to_json(const Result& result) {
  return dump(result::make_document("bench", {result}));
}
