#pragma once

#include <optional>

#include "core/text.hpp"

namespace trtdyno::data {

struct Row {
  std::size_t line = 0;  ///< Where it starts, from 1.
  Names cells;
};

struct Records {
  std::vector<Row> rows;
  /// The first line whose quotes RFC 4180 does not allow. Reading stops there if they open a cell.
  std::optional<std::size_t> stray_quote;
  bool is_whole = true;
};

/// Splits text as RFC 4180 says. A quoted cell may hold line breaks.
Records split_records(std::string_view text, char separator);

}  // namespace trtdyno::data
