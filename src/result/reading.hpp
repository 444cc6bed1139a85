#pragma once

#include "core/files.hpp"
#include "core/json.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::result {

/// The reverse of make_report_document(). Rejects a later format. Throws the JSON library's
/// exceptions too.
Report decode_report(const Json& document);

Precision decode_precision(const Json& json);
Json encode(const Tuning& tuning);
Json encode(const std::vector<Diagnostic>& diagnostics);

}  // namespace trtdyno::result
