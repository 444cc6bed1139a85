#include <fmt/format.h>

#include "core/units.hpp"
#include "report/inspection.hpp"
#include "report/table.hpp"

namespace trtdyno::report {
namespace {

std::string describe_use(const InputUse& use) {
  if (use.sets_shapes) return "sets shapes";
  return use.index_limit > 1 ? fmt::format("indexes {} rows", use.index_limit.value_or(0)) : "";
}

Json encode(const Port& port, const std::string& format) {
  Json names = Json::array();
  for (std::size_t axis = 0; axis < port.shape.size(); ++axis)
    names.push_back(text_or_null(port.dim_name(axis)));
  Json json{
      {"name", port.name},
      {"dtype", port.unsupported_type.empty() ? Json(port.dtype) : Json(port.unsupported_type)},
      {"shape", port.rank_known ? Json(port.shape) : Json()},
      {"dim_names", names}};
  if (!format.empty()) json["format"] = format;
  if (port.use.sets_shapes) json["sets_shapes"] = true;
  return json;
}

void add_operators(Inspection& inspection, const graph::OnnxModel& onnx) {
  std::vector<std::pair<std::size_t, std::string>> counts;
  std::size_t nodes = 0;
  inspection.json["operators"] = Json::object();
  for (const auto& [id, use] : onnx.operators) {
    counts.emplace_back(use.count, id.label());
    nodes += use.count;
    inspection.json["operators"][id.label()] = use.count;
  }
  std::ranges::stable_sort(counts, std::greater(), [](const auto& entry) { return entry.first; });
  Table table("rl");
  for (const auto& [count, label] : counts) table.add({std::to_string(count), label});
  inspection.text += fmt::format("\nOperators: {}\n{}", plural(nodes, "node"), table.to_text());
}

void add_weights(Inspection& inspection, const graph::OnnxModel& onnx) {
  graph::WeightTotal sum;
  Json by_type = Json::object();
  Table table("lrrr");
  const auto encode_total = [](const graph::WeightTotal& total) {
    return Json{{"tensors", total.tensors}, {"elements", total.elements}, {"bytes", total.bytes}};
  };
  for (const auto& [dtype, total] : onnx.weights) {
    sum = {sum.tensors + total.tensors, sum.elements + total.elements, sum.bytes + total.bytes};
    by_type[std::string(to_string(dtype))] = encode_total(total);
    table.add({std::string(to_string(dtype)), plural(total.tensors, "tensor"),
               plural(total.elements, "element"), format_bytes(total.bytes)});
  }
  Names files;
  for (const StampedFile& file : onnx.weight_files) files.push_back(file.path());
  Json& weights = inspection.json["weights"] = encode_total(sum);
  weights["by_type"] = by_type;
  weights["external_files"] = files;
  inspection.text +=
      fmt::format("\nWeights and constants: {}\n{}", format_bytes(sum.bytes), table.to_text());
  if (!files.empty()) {
    inspection.text +=
        fmt::format("  kept in {}{}\n", printable(files.front()),
                    files.size() > 1 ? " and " + plural(files.size() - 1, "other file") : "");
  }
}

}  // namespace

void add_ports(Inspection& inspection, const Signature& signature,
               const std::map<std::string, std::string>& formats) {
  for (const auto& [key, title, ports] : {std::tuple{"inputs", "Inputs", &signature.inputs},
                                          {"outputs", "Outputs", &signature.outputs}}) {
    Table table;
    inspection.json[key] = Json::array();
    for (const Port& port : *ports) {
      const std::string format = formats.contains(port.name) ? formats.at(port.name) : "";
      table.add({port.name, std::string(trim(format_port_type(port) + " " + format)),
                 describe_use(port.use)});
      inspection.json[key].push_back(encode(port, format));
    }
    inspection.text += fmt::format("\n{}\n{}", title, table.to_text());
  }
}

Inspection inspect_onnx(const runtime::ModelData& model, const graph::OnnxModel& onnx) {
  Names opsets;
  Json opsets_json = Json::object();
  for (const auto& [domain, version] : onnx.opsets) {
    const std::string name = domain.empty() ? "ai.onnx" : domain;
    opsets.push_back(fmt::format("{} {}", name, version));
    opsets_json[name] = version;
  }
  Table facts;
  facts.add({"IR version", std::to_string(onnx.ir_version)});
  facts.add({"opsets", join(opsets)});
  if (!onnx.producer.empty()) facts.add({"producer", onnx.producer});
  Inspection inspection{fmt::format("{}: an ONNX model of {}\n{}", printable(model.path.string()),
                                    format_bytes(model.bytes.size()), facts.to_text()),
                        {{"kind", "onnx"},
                         {"path", model.path.string()},
                         {"bytes", model.bytes.size()},
                         {"ir_version", onnx.ir_version},
                         {"opsets", opsets_json},
                         {"producer", text_or_null(onnx.producer)},
                         {"metadata", onnx.metadata}}};
  add_ports(inspection, onnx.signature);
  add_operators(inspection, onnx);
  add_weights(inspection, onnx);
  return inspection;
}

}  // namespace trtdyno::report
