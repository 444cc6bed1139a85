#include "backends/tensorrt/inspector.hpp"

#include <array>
#include <set>

#include "core/fail.hpp"
#include "core/json.hpp"
#include "runtime/layer_names.hpp"

namespace trtdyno::tensorrt {
namespace {

/// Words in a tensor's format description, narrowest type first.
constexpr auto kPrecisions = std::to_array<std::pair<std::string_view, DType>>({
    {"fp4", DType::float4_e2m1},
    {"int4", DType::int4},
    {"fp8", DType::float8_e4m3},
    {"uint8", DType::uint8},
    {"int8", DType::int8},
    {"bf16", DType::bfloat16},
    {"bfloat16", DType::bfloat16},
    {"fp16", DType::float16},
    {"half", DType::float16},
    {"fp32", DType::float32},
    {"float", DType::float32},
    {"int32", DType::int32},
    {"int64", DType::int64},
    {"bool", DType::boolean},
});

std::string text_at(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

Names formats_of(const Json& layer, const char* side) {
  Names formats;
  for (const Json& tensor : layer.value(side, Json::array())) {
    // Later releases give the two apart.
    formats.emplace_back(trim(text_at(tensor, "Format/Datatype") + text_at(tensor, "Datatype") +
                              " " + text_at(tensor, "Format")));
  }
  return formats;
}

std::string narrowest_type(const Names& formats) {
  const std::string all = lowercase(join(formats));
  for (const auto& [word, dtype] : kPrecisions) {
    if (contains(all, word)) return std::string(to_string(dtype));
  }
  return "";
}

/// "float16", or "int8>float16" for a layer that reads one type and writes another.
std::string precision_of(const Json& layer) {
  const std::string in = narrowest_type(formats_of(layer, "Inputs"));
  const std::string out = narrowest_type(formats_of(layer, "Outputs"));
  if (in.empty() || out.empty() || in == out) return in.empty() ? out : in;
  return in + ">" + out;
}

Names nodes_in_metadata(const std::string& metadata) {
  Names nodes;
  const Names parts = split(metadata, "[ONNX Layer: ");
  for (const std::string& part : parts | std::views::drop(1)) {
    const std::string node = part.substr(0, part.rfind(']'));
    if (!holds(nodes, node)) nodes.push_back(node);
  }
  return nodes;
}

}  // namespace

std::vector<runtime::EngineLayer> read_layers(std::string_view json, const Names& onnx_nodes) {
  const Json document = Json::parse(json, nullptr, false);
  if (!document.is_object()) fail("TensorRT's engine inspector gave no readable JSON");
  const std::set<std::string> known(onnx_nodes.begin(), onnx_nodes.end());
  const auto is_known = [&](const std::string& node) { return known.contains(node); };
  std::vector<runtime::EngineLayer> layers;
  for (const Json& entry : document.value("Layers", Json::array())) {
    runtime::EngineLayer layer;
    if (entry.is_object()) {
      layer = {text_at(entry, "Name"), text_at(entry, "LayerType"), precision_of(entry),
               formats_of(entry, "Outputs"), nodes_in_metadata(text_at(entry, "Metadata"))};
    } else if (entry.is_string()) {
      layer.name = entry;
    }
    if (layer.onnx_nodes.empty()) layer.onnx_nodes = runtime::nodes_in_name(layer.name, is_known);
    layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace trtdyno::tensorrt
