#pragma once

#include <vector>

#include "core/json.hpp"
#include "core/text.hpp"

namespace trtdyno::cli {

/// Whether an operand names a document that --json wrote, as far as its name tells.
inline bool is_saved_result(const std::string& operand) {
  return lowercase(operand).ends_with(".json");
}

/// Rejects a file that is no result document.
std::vector<Json> read_documents(const Names& paths);

/// What tells each from the others: its tag, or else its path.
Names labels_of(const std::vector<Json>& documents, const Names& paths);

}  // namespace trtdyno::cli
