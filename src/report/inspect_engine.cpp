#include <fmt/format.h>

#include "core/units.hpp"
#include "report/inspection.hpp"
#include "report/result_text.hpp"
#include "report/table.hpp"

namespace trtdyno::report {
namespace {

constexpr std::size_t kLayerNameWidth = 72;

void add_manifest(Table& facts, const runtime::Manifest& manifest) {
  facts.add({"built by", describe_backend(manifest.backend)});
  facts.add({"built at", manifest.created});
  if (!manifest.source.hash.empty())
    facts.add({"source", fmt::format("{} ({})", manifest.source.path, manifest.source.hash)});
  if (!manifest.options.empty()) facts.add({"options", runtime::spell_options(manifest.options)});
  if (!manifest.plugins.empty()) facts.add({"plugins", join(manifest.plugins)});
  if (manifest.precision.timing_only)
    facts.add({"timing only", "the INT8 ranges are invented, so the outputs are meaningless"});
}

void add_profiles(Inspection& inspection, const std::vector<Profile>& profiles) {
  inspection.json["profiles"] = profiles;
  if (profiles.empty()) return;
  Table table;
  for (std::size_t index = 0; index < profiles.size(); ++index) {
    for (const auto& [input, range] : profiles[index])
      table.add({std::to_string(index), input, format_range(range)});
  }
  inspection.text += "\nProfiles (min..opt..max)\n" + table.to_text();
}

void add_layers(Inspection& inspection, const std::vector<runtime::EngineLayer>& layers) {
  Table table;
  std::map<std::string, std::size_t> counts;
  inspection.json["layers"] = Json::array();
  for (const runtime::EngineLayer& layer : layers) {
    table.add({layer.precision, layer.type, shorten(layer.name, kLayerNameWidth)});
    if (!layer.precision.empty()) ++counts[layer.precision];
    inspection.json["layers"].push_back({{"name", layer.name},
                                         {"type", text_or_null(layer.type)},
                                         {"precision", text_or_null(layer.precision)},
                                         {"output_formats", layer.output_formats},
                                         {"onnx_nodes", layer.onnx_nodes}});
  }
  Names parts{std::to_string(layers.size())};
  for (const auto& [precision, count] : counts)
    parts.push_back(fmt::format("{} in {}", count, precision));
  inspection.text += fmt::format("\nLayers: {}\n{}", join(parts), table.to_text());
  if (counts.empty())
    inspection.text +=
        "  The engine kept no precisions; build it with detailed profiling verbosity.\n";
}

}  // namespace

Inspection inspect_plan(const runtime::ModelData& model) {
  const runtime::PlanHeader header = model.plan.value_or(runtime::PlanHeader{});
  Table facts;
  if (model.manifest) {
    add_manifest(facts, *model.manifest);
  } else if (!header.version.empty()) {
    facts.add({"built by", header.version});
  }
  if (!model.ultralytics_metadata.empty())
    facts.add({"Ultralytics", shorten(model.ultralytics_metadata, kLayerNameWidth)});
  const Json metadata = try_parse_json(model.ultralytics_metadata);
  return {
      fmt::format("{}: a {} engine of {}\n{}", printable(model.path.string()),
                  header.rtx ? "TensorRT-RTX" : "TensorRT", format_bytes(model.bytes.size()),
                  facts.to_text()),
      {{"kind", "engine"},
       {"path", model.path.string()},
       {"bytes", model.bytes.size()},
       {"backend", header.rtx ? "tensorrt-rtx" : "tensorrt"},
       {"version", text_or_null(model.manifest ? model.manifest->backend.version : header.version)},
       {"manifest",
        model.manifest ? Json::parse(runtime::encode_manifest(*model.manifest)) : Json()},
       {"ultralytics", metadata.is_object() ? metadata : Json()}}};
}

void add_recorded(Inspection& inspection, const runtime::Manifest& manifest) {
  if (manifest.outputs.empty()) return;
  add_ports(inspection, {manifest.inputs, manifest.outputs});
  add_profiles(inspection, manifest.profiles);
}

void add_loaded(Inspection& inspection, const Signature& signature,
                const runtime::EngineDetails& details) {
  add_ports(inspection, signature, details.formats);
  add_profiles(inspection, details.profiles);
  inspection.json["activation_bytes"] = details.activation_bytes;
  inspection.text += fmt::format("\nGPU memory for each context's activations: {}\n",
                                 format_bytes(details.activation_bytes));
  add_layers(inspection, details.layers);
}

}  // namespace trtdyno::report
