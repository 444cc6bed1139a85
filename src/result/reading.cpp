#include "result/reading.hpp"

#include "core/stored_format.hpp"
#include "result/document.hpp"
#include "result/fields.hpp"

namespace trtdyno {

Report result::decode_report(const Json& document) {
  require_known_format(document, kFormat);
  if (!document.at("results").is_array()) reject("it holds no results");
  auto report = FieldReader().read<Report>(document);
  for (Result& result : report.results) {
    if (result.time.empty()) result.time = document.value(Json::json_pointer("/system/time"), "");
    if (result.capacity && result.capacity->service_ms.empty())
      reject("a capacity lacks its service times");
  }
  return report;
}

Precision result::decode_precision(const Json& json) { return FieldReader().read<Precision>(json); }

Json result::encode(const Tuning& tuning) { return FieldWriter().write(tuning); }

Json result::encode(const std::vector<Diagnostic>& diagnostics) {
  return FieldWriter().write(diagnostics);
}

}  // namespace trtdyno
