#pragma once

#include "core/text.hpp"

namespace trtdyno::data {

struct Row {
  std::size_t line = 0;  ///< From 1.
  std::string text;
  /// Unquoted and trimmed, without the empty ones. There is at least one.
  Names cells;
};

/// The lines that hold anything but a comment, split by the separator that most of them have:
/// a tab, a semicolon, a comma, a bar, a colon or an equals sign. With none, a line is one cell.
/// Of more than two columns, a heading may pick the name and the value.
std::vector<Row> read_rows(const std::string& text);

/// The ways in which a row could be a name and a value: two cells in either order, or one cell that
/// is cut at its last or its first space.
std::vector<std::pair<std::string, std::string>> pairs_in(const Row& row);

/// A whole number that is not negative, also as a spreadsheet may write it: "7", "007" or "7.0".
std::optional<std::int64_t> to_index(std::string_view text);

}  // namespace trtdyno::data
