#include "data/sets/text_table.hpp"

#include <array>
#include <cmath>

#include "core/text_file.hpp"
#include "core/units.hpp"

namespace trtdyno::data {
namespace {

constexpr std::string_view kSeparators = "\t;,|:=";
constexpr std::string_view kSpaces = " \t";
constexpr std::size_t kLastHeadingLine = 10;

std::string unquoted(std::string_view text) {
  text = trim(text);
  const bool quoted = text.size() > 1 && text.front() == text.back() &&
                      (text.front() == '"' || text.front() == '\'');
  return quoted ? join(split(trim(text.substr(1, text.size() - 2)), "\"\""), "\"")
                : std::string(text);
}

Names split_cells(std::string_view line, char separator) {
  Names cells(1);
  bool quoted = false;
  for (const char letter : line) {
    if (letter == '"') quoted = !quoted;
    if (letter == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  std::ranges::transform(cells, cells.begin(), unquoted);
  return cells;
}

/// The places of the name and of the value, if `heading` tells them among other columns.
std::optional<std::array<std::size_t, 2>> columns_named_in(Names heading) {
  std::ranges::transform(heading, heading.begin(), lowercase);
  const auto find = [&](const Names& words) {
    const auto word = std::ranges::find_first_of(words, heading);
    return word == words.end()
               ? heading.size()
               : static_cast<std::size_t>(std::ranges::find(heading, *word) - heading.begin());
  };
  const std::size_t name = find({"file", "filename", "file_name", "path", "image", "image_id",
                                 "folder", "wnid", "synset", "name"});
  const std::size_t value = find({"class_index", "class_id", "label", "class", "target", "index"});
  if (heading.size() < 3 || std::max(name, value) == heading.size()) return std::nullopt;
  return std::array{name, value};
}

char separator_of(const std::vector<Row>& rows) {
  for (const char separator : kSeparators) {
    const auto splits = [&](const Row& row) { return split_cells(row.text, separator).size() > 1; };
    if (2 * std::ranges::count_if(rows, splits) > std::ssize(rows)) return separator;
  }
  return '\n';
}

}  // namespace

std::vector<Row> read_rows(const std::string& text) {
  std::vector<Row> rows;
  std::size_t number = 0;
  for (const std::string& line : split(without_markup(text), "\n")) {
    ++number;
    const std::string_view content = trim(line);
    const bool blank = content.find_first_not_of(" \t;,|\"\x1A") == std::string_view::npos;
    if (!blank && !content.starts_with('#') && !content.starts_with("sep="))
      rows.push_back({number, std::string(content)});
  }
  const char separator = separator_of(rows);
  std::optional<std::array<std::size_t, 2>> columns;
  for (Row& row : rows) {
    row.cells = split_cells(row.text, separator);
    if (!columns && row.line <= kLastHeadingLine) columns = columns_named_in(row.cells);
    if (columns && std::ranges::max(*columns) < row.cells.size())
      row.cells = {row.cells[columns->front()], row.cells[columns->back()]};
    std::erase(row.cells, "");
  }
  std::erase_if(rows, [](const Row& row) { return row.cells.empty(); });
  return rows;
}

std::vector<std::pair<std::string, std::string>> pairs_in(const Row& row) {
  if (row.cells.size() == 2) return {{row.cells[0], row.cells[1]}, {row.cells[1], row.cells[0]}};
  const std::string_view text = row.text;
  const std::size_t first = text.find_first_of(kSpaces);
  if (row.cells.size() > 2 || first == std::string_view::npos) return {};
  const std::size_t last = text.find_last_of(kSpaces);
  const auto before = [&](std::size_t at) { return unquoted(text.substr(0, at)); };
  const auto after = [&](std::size_t at) { return unquoted(text.substr(at)); };
  return {
      {before(last), after(last)}, {after(first), before(first)}, {before(first), after(first)}};
}

std::optional<std::int64_t> to_index(std::string_view text) {
  // "1.000" may be a thousand.
  if (text.ends_with(".000")) return std::nullopt;
  const std::optional<double> value = to_number(text);
  if (!value || *value < 0 || *value > 1e9 || *value != std::floor(*value)) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

}  // namespace trtdyno::data
