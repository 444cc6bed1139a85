#include "data/labels/text_table.hpp"

#include <utf8proc.h>

#include <cmath>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/owned.hpp"
#include "core/text_file.hpp"
#include "core/units.hpp"

namespace trtdyno::data {
namespace {

std::string unquoted(std::string_view text) {
  text = trim(text);
  const bool quoted = text.size() > 1 && text.front() == text.back() &&
                      (text.front() == '"' || text.front() == '\'');
  return std::string(quoted ? trim(text.substr(1, text.size() - 2)) : text);
}

Names cells_of(const std::string& line, char separator) {
  Records records = split_records(line, separator);
  Names cells = records.is_whole ? std::move(records.rows.front().cells)
                                 : split(line, std::string(1, separator));
  std::ranges::transform(cells, cells.begin(), unquoted);
  return cells;
}

char separator_of(const std::vector<ListLine>& lines) {
  for (const char separator : {'\t', ';', ',', '|'}) {
    const auto splits = [&](const ListLine& line) {
      return contains(line.text, {&separator, 1}) && cells_of(line.text, separator).size() > 1;
    };
    if (2 * std::ranges::count_if(lines, splits) > std::ssize(lines)) return separator;
  }
  return '\n';
}

}  // namespace

std::vector<ListLine> read_list(const std::string& text) {
  std::vector<ListLine> lines;
  std::size_t number = 0;
  for (const std::string& line : split(without_markup(text), "\n")) {
    ++number;
    const std::string_view content = trim(line);
    const bool blank = content.find_first_not_of(" \t;,|\"\x1A") == std::string_view::npos;
    if (!blank && !content.starts_with('#') && !content.starts_with("sep="))
      lines.push_back({number, line});
  }
  // pandas leaves the heading of its row numbers empty, so a leading tab may count.
  std::vector<ListLine> trimmed = lines;
  for (ListLine& line : trimmed) line.text = trim(line.text);
  const char separator = separator_of(trimmed);
  for (std::size_t at = 0; at < lines.size(); ++at)
    trimmed[at].cells = cells_of(lines[at].text, separator);
  return trimmed;
}

Names cut_at_space(std::string_view text, bool last) {
  const std::size_t at = last ? text.find_last_of(" \t") : text.find_first_of(" \t");
  if (at == std::string_view::npos) return {};
  return {unquoted(text.substr(0, at)), unquoted(text.substr(at))};
}

std::optional<std::int64_t> to_index(std::string_view text) {
  // "1.000" may be a thousand.
  if (text.ends_with(".000")) return std::nullopt;
  const std::optional<double> value = to_number(text);
  if (!value || *value < 0 || *value > 1e9 || *value != std::floor(*value)) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

std::string composed(const std::string& name) {
  const Owned<utf8proc_uint8_t, ::free> made(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(name.c_str())));
  return made ? reinterpret_cast<const char*>(made.get()) : name;
}

bool heads_row_numbers(const std::string& heading) {
  return holds(Names{"", "index", "idx", "unnamed: 0", "level_0"}, lowercase(heading));
}

bool heads_labels(const std::string& heading) {
  static const Names words{"label",       "labels",     "class",      "class_id",
                           "class_index", "class_name", "target",     "category",
                           "category_id", "score",      "similarity", "similarity_score"};
  return holds(words, lowercase(heading));
}

std::size_t find_column(const Names& heading, const std::string& named, const char* option) {
  if (!holds(heading, named)) reject_unknown(option, "column", named, heading);
  if (std::ranges::count(heading, named) > 1)
    reject("{}: two columns are headed {}; rename one", option, quote(named));
  return static_cast<std::size_t>(std::ranges::find(heading, named) - heading.begin());
}

std::size_t find_label_column(const Names& heading, std::vector<std::size_t> others,
                              const std::string& named, const std::string& file) {
  if (!named.empty()) return find_column(heading, named, "--label-column");
  std::erase_if(others, [&](std::size_t at) { return heads_row_numbers(heading[at]); });
  const auto is_label = [&](std::size_t at) { return heads_labels(heading[at]); };
  if (std::ranges::any_of(others, is_label)) std::erase_if(others, std::not_fn(is_label));
  if (others.size() != 1)
    reject("{} has {} column of labels among {}; name it with --label-column", quote(file),
           others.empty() ? "no" : "more than one possible", printable(join(heading)));
  return others.front();
}

}  // namespace trtdyno::data
