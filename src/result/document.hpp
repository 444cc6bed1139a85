#pragma once

#include <string>
#include <vector>

#include "core/json.hpp"
#include "core/text.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::result {

/// The version of the document's format. See docs/json.md.
inline constexpr int kFormat = 1;

/// The one document that every command writes, to which a command may add keys of its own.
/// `own` are the diagnostics that belong to no result. Its warnings take in the results' too.
Json make_document(const std::string& command, const std::vector<Result>& results,
                   const std::vector<Diagnostic>& own = {});

Json make_report_document(const std::string& command, const Report& report,
                          const std::vector<Diagnostic>& own = {});

Json encode(const Result& result);

std::string_view to_string(Status status);
std::string_view to_string(Verdict verdict);

/// The result with the most samples a second among those that meet their latency limit, or null.
const Result* best_within_limit(const std::vector<Result>& results);

/// Whether there is a latency limit, and no result within it.
bool misses_limit(const std::vector<Result>& results);

}  // namespace trtdyno::result
