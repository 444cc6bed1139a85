#include "runtime/manifest.hpp"

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/json_reading.hpp"
#include "core/redact.hpp"
#include "core/stored_format.hpp"
#include "core/system.hpp"
#include "result/fields.hpp"
#include "result/precision_json.hpp"
#include "result/reading.hpp"

namespace trtdyno::runtime {
namespace {

constexpr int kFormat = 1;
constexpr const char* kKind = "trtdyno-manifest";

Json encode_input(const Port& input) {
  return {{"name", input.name},
          {"dim_names", input.dim_names},
          {"index_limit", input.use.index_limit},
          {"positive", input.use.positive},
          {"sets_shapes", input.use.sets_shapes},
          {"drives", text_or_null(input.use.drives)}};
}

Port decode_input(const Json& json) {
  Port input{.name = json.at("name"), .dim_names = json.at("dim_names")};
  json.at("index_limit").get_to(input.use.index_limit);
  json.at("positive").get_to(input.use.positive);
  json.at("sets_shapes").get_to(input.use.sets_shapes);
  input.use.drives = text_or_empty(json.value("drives", Json()));
  return input;
}

void add_type(const Json& json, Port& port) {
  port.dtype = parse_dtype(json.at("dtype").get<std::string>());
  json.at("shape").get_to(port.shape);
}

void add_tensors(const Json& json, Manifest& manifest) {
  if (!json.contains("outputs")) return;
  for (std::size_t at = 0; at < manifest.inputs.size(); ++at)
    add_type(json.at("inputs").at(at), manifest.inputs[at]);
  for (const Json& output : json.at("outputs"))
    add_type(output, manifest.outputs.emplace_back(
                         Port{.name = output.at("name"), .dim_names = output.at("dim_names")}));
  json.at("profiles").get_to(manifest.profiles);
}

void add_tensors(const Manifest& manifest, Json& json) {
  if (manifest.outputs.empty()) return;
  for (std::size_t at = 0; at < manifest.inputs.size(); ++at)
    json["inputs"][at].update(Json(manifest.inputs[at].info()));
  for (const Port& output : manifest.outputs)
    json["outputs"].emplace_back(output.info())["dim_names"] = output.dim_names;
  json["profiles"] = manifest.profiles;
}

Manifest decode(const Json& json) {
  if (json.at("kind") != kKind) reject("it is not a manifest");
  require_known_format(json, kFormat);
  const Json& backend = json.at("backend");

  Manifest manifest{.plan_hash = json.at("plan").at("hash"),
                    .plan_bytes = json.at("plan").at("bytes"),
                    .created = json.at("created"),
                    .source = {text_or_empty(json.at("source").at("path")),
                               text_or_empty(json.at("source").at("hash"))},
                    .backend = {.name = backend.at("name"),
                                .version = backend.at("version"),
                                .device = text_or_empty(json.at("gpu"))},
                    .precision = result::decode_precision(json.at("precision")),
                    .options = json.at("options"),
                    .plugins = json.at("plugins")};
  for (const Json& input : json.at("inputs")) manifest.inputs.push_back(decode_input(input));
  if (const Json own = json.value("provenance", Json()); !own.is_null())
    manifest.provenance = decode_provenance(own);
  manifest.rewrites =
      FieldReader().read<std::vector<Rewrite>>(json.value("rewrites", Json::array()));
  manifest.warnings =
      FieldReader().read<std::vector<Diagnostic>>(json.value("warnings", Json::array()));
  add_tensors(json, manifest);
  return manifest;
}

}  // namespace

std::string encode_manifest(const Manifest& manifest) {
  Json inputs = Json::array();
  for (const Port& input : manifest.inputs) inputs.push_back(encode_input(input));

  Json json = {
      {"format", kFormat},
      {"kind", kKind},
      {"trtdyno", trtdyno_version()},
      {"created", manifest.created},
      {"plan", {{"hash", manifest.plan_hash}, {"bytes", manifest.plan_bytes}}},
      {"source",
       {{"path", text_or_null(manifest.source.path)},
        {"hash", text_or_null(manifest.source.hash)}}},
      {"backend", {{"name", manifest.backend.name}, {"version", manifest.backend.version}}},
      {"gpu", text_or_null(manifest.backend.device)},
      {"precision", result::encode(manifest.precision)},
      {"options", manifest.options},
      {"plugins", manifest.plugins},
      {"inputs", inputs},
      {"provenance", manifest.provenance ? encode(*manifest.provenance) : Json()},
      {"rewrites", FieldWriter().write(manifest.rewrites)},
      {"warnings", FieldWriter().write(manifest.warnings)},
  };
  add_tensors(manifest, json);
  return dump(redacted(std::move(json)));
}

Manifest decode_manifest(std::string_view text) {
  try {
    return decode(parse_json(text));
  } catch (const Json::exception&) {
    reject("it is not a whole manifest");
  }
}

fs::path manifest_path(const fs::path& engine) { return engine.string() + ".json"; }

}  // namespace trtdyno::runtime
