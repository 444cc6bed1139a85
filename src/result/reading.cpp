#include "result/reading.hpp"

#include "core/stored_format.hpp"
#include "result/document.hpp"
#include "result/fields.hpp"

namespace trtdyno {

Report result::decode_report(const Json& document) {
  require_known_format(document, kFormat);
  if (!document.at("results").is_array()) reject("it holds no results");
  return FieldReader().read<Report>(document);
}

Precision result::decode_precision(const Json& json) { return FieldReader().read<Precision>(json); }

Json result::encode(const Tuning& tuning) { return FieldWriter().write(tuning); }

Json result::encode(const std::vector<Diagnostic>& diagnostics) {
  return FieldWriter().write(diagnostics);
}

}  // namespace trtdyno
