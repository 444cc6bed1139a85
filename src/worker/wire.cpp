#include "worker/wire.hpp"

#include "result/document.hpp"
#include "result/fields.hpp"
#include "result/reading.hpp"

namespace trtdyno {

TRTDYNO_FIELDS(TrtexecOptions, program, arguments)
TRTDYNO_FIELDS(BackendOptions, name, library, driver, device, threads, dla_core, plugins,
               dynamic_plugins, trtexec)
TRTDYNO_FIELDS(InputFile, name, path)
TRTDYNO_FIELDS(InputOptions, shapes, dims, batch, values, files, tensors, seed)
TRTDYNO_FIELDS(ShapeRange, min, opt, max)
TRTDYNO_FIELDS(ParseOptions, strongly_typed, instance_norm)
TRTDYNO_FIELDS(NetworkEdits, mark_outputs, exclude_outputs, layer_precisions, tensor_types,
               tensor_formats, debug_tensors, debug_unfused, on_network)
TRTDYNO_FIELDS(BuilderOptions, profiles, optimization_level, memory_pools, tf32, sparsity,
               direct_io, tactic_sources, preview_features, profiling_verbosity, version_compatible,
               exclude_lean_runtime, hardware_compatibility, target_gpus, gpu_fallback, on_config)
TRTDYNO_FIELDS(CalibrationOptions, data, samples, method, percentile, cache)
TRTDYNO_FIELDS(Recipe, precision, timing_only, parse, edits, builder, precision_method, convert_io,
               calibration)
TRTDYNO_FIELDS(LoadOptions, profile, allow_host_code, lean_runtime)
TRTDYNO_FIELDS(CacheOptions, engines, fresh, timing_cache, runtime_cache)
TRTDYNO_FIELDS(Observer, on_message, on_progress, cancelled)
TRTDYNO_FIELDS(Progress, stage, detail, fraction, cancellable)
TRTDYNO_FIELDS(ImageOptions, preprocess, size, resize, filter, pixel_max, mean, deviation, channels,
               layout, exif)
TRTDYNO_FIELDS(LabelOptions, list, class_map, offset, scores)
TRTDYNO_FIELDS(Options, backend, inputs, recipe, load, cache, observer, images, labels)
TRTDYNO_FIELDS(RunLength, iterations, time)
TRTDYNO_FIELDS(EnergyOptions, source, rails, interval)
TRTDYNO_FIELDS(LatencyLimit, percentile, limit)
TRTDYNO_FIELDS(MeasureOptions, warmup, length, target_error, max_time, copies, cuda_graph,
               profile_layers, streams, rate_per_s, poisson, flush_l2, energy, soak, repeat,
               latency_limit)
TRTDYNO_FIELDS(CompareOptions, margin, max_time)

// NOLINTNEXTLINE(misc-use-anonymous-namespace): it is found by its argument
static Names names_in(Severity /*type*/) { return {"log", "note", "warning"}; }

namespace runtime {
TRTDYNO_FIELDS(Capabilities, gpu, builds_plans, profiles_layers, gpu_uuid, compute_capability,
               has_precision_flags, has_strong_typing)
}

namespace worker {
TRTDYNO_FIELDS(Parameters, operation, options, measure, compare, batches, timing_caches, keeps_caches)
TRTDYNO_FIELDS(Payload, batches, capabilities, has_power_sensor, has_optimization_level,
               timing_cache)

// NOLINTNEXTLINE(misc-use-anonymous-namespace): it is found by its argument
static Names names_in(Operation /*type*/) {
  return {"describe", "bench", "build", "compare", "run", "merge_timing_caches"};
}
}  // namespace worker

namespace worker {

TRTDYNO_FIELDS(RemoteRequest, order, models, files, keep)

Message encode(const RemoteRequest& remote) {
  FieldWriter writer;
  Json json{{"kind", "request"}, {"request", writer.write(remote)}};
  return {std::move(json), std::move(writer.blobs)};
}

RemoteRequest decode_request(const Message& message) {
  return FieldReader{message.parts, true}.read<RemoteRequest>(message.json.at("request"));
}

Message encode(const Reply& reply) {
  FieldWriter writer;
  Json json{{"kind", "reply"},
            {"document", result::make_report_document("worker", reply.report)},
            {"findings", writer.write(reply.payload)}};
  if (reply.plan) {
    const runtime::ModelData& plan = runtime::data_of(*reply.plan);
    json["plan"] = writer.write(plan.bytes);
    if (plan.manifest) json["manifest"] = Json::parse(runtime::encode_manifest(*plan.manifest));
  }
  return {std::move(json), std::move(writer.blobs)};
}

worker::Reply decode_reply(const Message& message) {
  const FieldReader reader{message.parts};
  const Json& json = message.json;
  Reply reply{.report = result::decode_report(json.at("document")),
                        .payload = reader.read<Payload>(json.at("findings"))};
  if (!json.contains("plan")) return reply;
  std::optional<runtime::Manifest> manifest;
  if (json.contains("manifest")) manifest = runtime::decode_manifest(dump(json.at("manifest")));
  // A copy, since TensorRT expects a plan to be aligned.
  const std::string_view plan = reader.read<Bytes>(json.at("plan")).text();
  reply.plan = runtime::model_of_plan(Bytes::own(std::string(plan)), std::move(manifest));
  return reply;
}

Observer observer_for(const std::function<void(Message)>& send, std::function<bool()> cancelled) {
  return {
      [send](Severity severity, std::string_view text) {
        send({{{"kind", "message"}, {"severity", FieldWriter().write(severity)}, {"text", text}}});
      },
      [send](const Progress& progress) {
        send({{{"kind", "progress"}, {"progress", FieldWriter().write(progress)}}});
      },
      std::move(cancelled)};
}

bool pass_on(const Json& message, const Reporter& reporter) {
  const FieldReader reader;
  if (message.at("kind") == "progress") {
    auto progress = reader.read<Progress>(message.at("progress"));
    // A worker that does not stop when asked is killed.
    progress.cancellable = true;
    reporter.progress(progress);
    return true;
  }
  if (message.at("kind") != "message") return false;
  reporter.observer().on_message(reader.read<Severity>(message.at("severity")),
                                 message.at("text").get<std::string>());
  return true;
}

}  // namespace worker
}  // namespace trtdyno
