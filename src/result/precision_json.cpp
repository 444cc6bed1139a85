#include "result/precision_json.hpp"

#include "core/json_reading.hpp"

namespace trtdyno::result {
namespace {

Json encode_conversion(const Conversion& conversion) {
  Json kept = Json::array();
  for (const auto& [node, op_type, precision, reason] : conversion.kept)
    kept.push_back(
        {{"node", node}, {"op_type", op_type}, {"precision", precision}, {"reason", reason}});
  return {{"opset", conversion.opset},
          {"nodes", conversion.nodes},
          {"calibration_method", text_or_null(conversion.calibration_method)},
          {"calibration_samples", conversion.calibration_samples},
          {"relative_error", conversion.relative_error},
          {"cosine", conversion.cosine},
          {"passed", conversion.passed},
          {"kept", kept}};
}

Conversion decode_conversion(const Json& json) {
  Conversion conversion{.opset = json.at("opset"),
                        .nodes = json.at("nodes"),
                        .calibration_method = text_or_empty(json.at("calibration_method"))};
  json.at("calibration_samples").get_to(conversion.calibration_samples);
  json.at("relative_error").get_to(conversion.relative_error);
  json.at("cosine").get_to(conversion.cosine);
  json.at("passed").get_to(conversion.passed);
  for (const Json& kept : json.at("kept"))
    conversion.kept.push_back(
        {kept.at("node"), kept.at("op_type"), kept.at("precision"), kept.at("reason")});
  return conversion;
}

}  // namespace

Json encode(const Precision& precision) {
  Json json{{"requested", text_or_null(precision.requested)},
            {"method", text_or_null(precision.method)},
            {"timing_only", precision.timing_only}};
  if (!precision.chosen.empty()) json["chosen"] = precision.chosen;
  if (!precision.layers.empty()) json["layers"] = precision.layers;
  if (precision.conversion) json["conversion"] = encode_conversion(*precision.conversion);
  return json;
}

Precision decode_precision(const Json& json) {
  Precision precision{text_or_empty(json.at("requested")), text_or_empty(json.at("method")),
                      json.at("timing_only")};
  if (json.contains("conversion")) precision.conversion = decode_conversion(json.at("conversion"));
  return precision;
}

}  // namespace trtdyno::result
