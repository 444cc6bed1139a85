#include "result/precision_json.hpp"

#include "result/accuracy_json.hpp"

namespace trtdyno::result {
namespace {

Json encode_kept(const std::vector<KeptNode>& nodes) {
  Json kept = Json::array();
  for (const auto& [node, op_type, precision, reason] : nodes)
    kept.push_back(
        {{"node", node}, {"op_type", op_type}, {"precision", precision}, {"reason", reason}});
  return kept;
}

Json encode_conversion(const Conversion& conversion) {
  Json json{{"opset", conversion.opset},
            {"nodes", conversion.nodes},
            {"calibration_method", text_or_null(conversion.calibration_method)},
            {"calibration_samples", conversion.calibration_samples},
            {"relative_error", conversion.relative_error},
            {"cosine", conversion.cosine},
            {"passed", conversion.passed},
            {"kept", encode_kept(conversion.kept)}};
  if (!conversion.mac_share.empty()) json["mac_share"] = conversion.mac_share;
  for (const auto& [node, noise, quantised] : conversion.sensitive)
    json["sensitive"].push_back({{"node", node}, {"noise", noise}, {"quantised", quantised}});
  return json;
}

}  // namespace

Json encode(const Precision& precision) {
  Json json{{"requested", text_or_null(precision.requested)},
            {"method", text_or_null(precision.method)},
            {"timing_only", precision.timing_only}};
  if (!precision.chosen.empty()) json["chosen"] = precision.chosen;
  if (!precision.layers.empty()) json["layers"] = precision.layers;
  if (!precision.not_as_asked.empty()) json["not_as_asked"] = encode_kept(precision.not_as_asked);
  if (precision.conversion) json["conversion"] = encode_conversion(*precision.conversion);
  if (precision.check) json["check"] = encode(*precision.check);
  return json;
}

}  // namespace trtdyno::result
