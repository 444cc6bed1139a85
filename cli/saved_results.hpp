#pragma once

#include <vector>

#include "core/json.hpp"
#include "core/text.hpp"
#include "report/collection.hpp"

namespace trtdyno::cli {

/// Whether an operand names a document that --json wrote, as far as its name tells.
inline bool is_saved_result(const std::string& operand) {
  return lowercase(operand).ends_with(".json");
}

/// Rejects a file that is no result document. Each one's label is its tag, or else its path.
std::vector<report::SavedDocument> read_documents(const Names& paths);

}  // namespace trtdyno::cli
