// Lists of names and labels, as people type them or as a spreadsheet saves them.
#pragma once

#include <cstdint>

#include "data/labels/csv.hpp"

namespace trtdyno::data {

struct ListLine {
  std::size_t number = 0;  ///< From 1.
  std::string text;
  /// Unquoted and trimmed.
  Names cells;
};

/// The lines that hold anything but a comment, split by the first of a tab, a semicolon, a comma
/// and a bar that most of them have. With none, a line is one cell.
std::vector<ListLine> read_list(const std::string& text);

/// Two cells, from a line that has one: cut at its first or its last space. Else nothing.
Names cut_at_space(std::string_view text, bool last);

/// A whole number that is not negative, also as a spreadsheet may write it: "7", "007" or "7.0".
std::optional<std::int64_t> to_index(std::string_view text);

/// In Unicode's composed form. macOS stores the accents of a file's name apart.
std::string composed(const std::string& name);

/// Whether a column with this heading holds row numbers, as pandas writes them.
bool heads_row_numbers(const std::string& heading);

/// The place of the labels' column: the one `named`, or else the only one of `others` that has a
/// label's heading, or else the only one of them at all. `file` is for messages.
std::size_t find_label_column(const Names& heading, std::vector<std::size_t> others,
                              const std::string& named, const std::string& file);

bool heads_labels(const std::string& heading);
/// Rejects a heading that is not there, or is there twice.
std::size_t find_column(const Names& heading, const std::string& named, const char* option);

}  // namespace trtdyno::data
