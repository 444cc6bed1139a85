#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace trtdyno::report {

/// Rows of text in aligned columns.
class Table {
 public:
  /// `alignment` has an 'l' or an 'r' for each column; further columns are aligned left.
  explicit Table(std::string alignment = "") : alignment_(std::move(alignment)) {}

  void add(Names row) { rows_.push_back(std::move(row)); }
  bool empty() const { return rows_.empty(); }
  /// Cells are made printable.
  std::string to_text(std::string_view indent = "  ") const;
  /// The first row is the heading. No cell can become markup.
  std::string to_markdown() const;
  /// No cell of a left-aligned column can become a spreadsheet's formula.
  std::string to_csv() const;
  /// No cell can become markup.
  std::string to_html(bool has_heading = true) const;
  /// Removes the columns that have nothing below their heading.
  void drop_empty_columns();

 private:
  bool is_right(std::size_t column) const {
    return column < alignment_.size() && alignment_[column] == 'r';
  }

  std::string alignment_;
  std::vector<Names> rows_;
};

/// Printable, and with nothing that Markdown or HTML would act on.
std::string escape_markdown(std::string_view text);
/// For text and for a quoted attribute.
std::string escape_html(std::string_view text);

/// `text`, cut in the middle if it has more than `most` characters.
std::string shorten(std::string_view text, std::size_t most);

}  // namespace trtdyno::report
