#include "result/precision_json.hpp"

#include "result/accuracy_json.hpp"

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

}  // namespace

Json encode(const Precision& precision) {
  Json json{{"requested", text_or_null(precision.requested)},
            {"method", text_or_null(precision.method)},
            {"timing_only", precision.timing_only}};
  if (!precision.chosen.empty()) json["chosen"] = precision.chosen;
  if (!precision.layers.empty()) json["layers"] = precision.layers;
  if (precision.conversion) json["conversion"] = encode_conversion(*precision.conversion);
  if (precision.check) json["check"] = encode(*precision.check);
  return json;
}

}  // namespace trtdyno::result
