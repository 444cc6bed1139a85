#include "worker/wire.hpp"

#include "result/document.hpp"
#include "result/fields.hpp"
#include "result/reading.hpp"

namespace trtdyno::worker {

// NOLINTNEXTLINE(misc-use-anonymous-namespace): it is found by its argument
static Names names_in(Operation /*type*/) {
  return {"describe",     "bench", "build", "compare", "run", "merge_timing_caches",
          "capabilities", "check"};
}

namespace {

Message message_of(const Diagnostic& diagnostic) {
  Json json{{"kind", "message"}};
  json.update(FieldWriter().write(diagnostic));
  return {std::move(json)};
}

}  // namespace

Message encode(const RemoteRequest& remote) {
  FieldWriter writer{.keeps_bytes = true};
  Json json{{"kind", "request"}, {"request", writer.write(remote)}};
  return {std::move(json), std::move(writer.blobs)};
}

RemoteRequest decode_request(const Message& message) {
  return FieldReader{message.parts, true}.read<RemoteRequest>(message.json.at("request"));
}

Message encode(const Reply& reply) {
  FieldWriter writer{.keeps_bytes = true};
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
  return {[send](Severity severity, std::string_view text) {
            if (severity == Severity::log) send(message_of({severity, "", {}, std::string(text)}));
          },
          [send](const Progress& progress) {
            send({{{"kind", "progress"}, {"progress", FieldWriter().write(progress)}}});
          },
          std::move(cancelled),
          [send](const Diagnostic& diagnostic) { send(message_of(diagnostic)); }};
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
  const auto heard = reader.read<Diagnostic>(message);
  heard.severity == Severity::log ? reporter.log(heard.text) : reporter.report(heard);
  return true;
}

}  // namespace trtdyno::worker
