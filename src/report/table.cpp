#include "report/table.hpp"

#include <fmt/format.h>

#include "core/csv.hpp"
#include "core/utf8.hpp"

namespace trtdyno::report {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

/// Where the character with this index starts.
std::size_t offset_of(std::string_view text, std::size_t character) {
  std::size_t offset = 0;
  while (offset < text.size() && (!starts_character(text[offset]) || character-- > 0)) ++offset;
  return offset;
}

}  // namespace

std::string escape_markdown(std::string_view text) {
  std::string cell;
  for (const char c : printable(text)) {
    if (std::string_view(R"(\`*_[]<>|&~$@#!)").find(c) != std::string_view::npos) cell += '\\';
    cell += c;
  }
  return cell;
}

std::string escape_html(std::string_view text) {
  std::string html;
  for (const char c : printable_lines(text)) {
    html += std::string_view("&<>\"'").find(c) == std::string_view::npos
                ? std::string(1, c)
                : "&#" + std::to_string(int{c}) + ";";
  }
  return html;
}

std::string Table::to_html(bool has_heading) const {
  std::string html = "<div class=scroll><table>";
  for (const Names& row : rows_) {
    const std::string tag = has_heading && &row == rows_.data() ? "th" : "td";
    html += "<tr>";
    for (std::size_t column = 0; column < row.size(); ++column)
      html += fmt::format("<{0}{1}>{2}</{0}>", tag, is_right(column) ? " class=number" : "",
                          escape_html(row[column]));
    html += "</tr>\n";
  }
  return html + "</table></div>";
}

std::string Table::to_markdown() const {
  std::string text;
  for (const Names& row : rows_) {
    for (const std::string& cell : row) text += "| " + escape_markdown(cell) + " ";
    text += "|\n";
    if (&row != rows_.data()) continue;
    for (std::size_t column = 0; column < row.size(); ++column)
      text += is_right(column) ? "| ---: " : "| --- ";
    text += "|\n";
  }
  return text;
}

std::string Table::to_csv() const {
  std::string text;
  for (Names row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column)
      row[column] = (is_right(column) ? csv_cell : csv_text)(row[column]);
    text += join(row, ",") + "\r\n";
  }
  return text;
}

void Table::drop_empty_columns() {
  alignment_.resize(rows_.front().size(), 'l');
  for (std::size_t column = alignment_.size(); column-- > 0;) {
    if (std::ranges::any_of(rows_ | std::views::drop(1),
                            [&](const Names& row) { return !row.at(column).empty(); }))
      continue;
    for (Names& row : rows_) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
    alignment_.erase(column, 1);
  }
}

std::string Table::to_text(std::string_view indent) const {
  std::vector<std::size_t> widths;
  for (const Names& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], width_of(printable(row[column])));
  }
  std::string text;
  for (const Names& row : rows_) {
    std::string line(indent);
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string cell = printable(row[column]);
      const std::string padding(widths[column] - width_of(cell), ' ');
      line += (is_right(column) ? padding + cell : cell + padding) + "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string shorten(std::string_view text, std::size_t most) {
  const std::size_t width = width_of(text);
  if (width <= most) return std::string(text);
  const std::size_t tail = (most - 1) / 2;
  return std::string(text.substr(0, offset_of(text, most - 1 - tail)))
      .append("…")
      .append(text.substr(offset_of(text, width - tail)));
}

}  // namespace trtdyno::report
