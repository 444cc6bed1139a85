#include "data/text/text_rows.hpp"

#include "core/json_reading.hpp"
#include "core/text_file.hpp"
#include "core/units.hpp"
#include "data/labels/text_table.hpp"

namespace trtdyno::data {
namespace {

/// Tab-separated files come quoted as CSV is, or with quotes that are part of the text. One whose
/// quotes all follow CSV's rules, with each row as wide as the heading, is of the first kind.
std::vector<Row> split_tabs(const std::string& text) {
  Records records = split_records(text, '\t');
  const auto fits = [&](const Row& row) {
    return row.cells.size() == records.rows.front().cells.size() || row.cells == Names{""};
  };
  if (!records.stray_quote && std::ranges::all_of(records.rows, fits))
    return std::move(records.rows);
  std::vector<Row> rows;
  for (const std::string& line : split(text, "\n"))
    rows.push_back({rows.size() + 1, split(line, "\t")});
  return rows;
}

/// The heading tells the separator.
std::vector<Row> split_rows(std::string text, const fs::path& path) {
  if (text.starts_with("sep=")) text.erase(0, text.find('\n'));
  const std::string_view start =
      std::string_view(text).substr(std::min(text.find_first_not_of('\n'), text.size()));
  const std::string_view heading = start.substr(0, start.find('\n'));
  if (contains(heading, "\t") || (lowercase(path.extension().string()) == ".tsv" &&
                                  heading.find_first_of(",;") == std::string_view::npos))
    return split_tabs(text);
  Records records = split_records(
      text, std::ranges::count(heading, ';') > std::ranges::count(heading, ',') ? ';' : ',');
  if (!records.is_whole)
    reject(
        "line {} of {} has a quote that does not end its cell; write a quote inside a quoted cell "
        "twice",
        records.stray_quote.value_or(0), quote(path.string()));
  return std::move(records.rows);
}

void read_columns(const std::string& text, TextRows& table) {
  for (Row& row : split_rows(text, table.file)) {
    if (std::ranges::all_of(row.cells, [](const std::string& cell) {
          return trim(cell).empty() || cell == "\x1A";
        }))
      continue;
    if (table.heading.empty()) {
      for (const std::string& cell : row.cells)
        table.heading.emplace_back(trim(without_markup(cell)));
    } else if (row.cells.size() != table.heading.size()) {
      reject(
          "line {} of {} has {}, and its heading has {}; the first line must head the columns, and "
          "a cell that holds a separator needs quotes",
          row.line, quote(table.file), plural(row.cells.size(), "cell"), table.heading.size());
    } else if (row.cells != table.heading) {
      table.rows.push_back(std::move(row));
    }
  }
}

/// The first object's keys are the heading.
void read_json_lines(const std::string& text, TextRows& table) {
  std::size_t number = 0;
  for (const std::string& line : split(text, "\n")) {
    ++number;
    if (trim(line).empty()) continue;
    read_or_reject(fmt::format("line {} of {}", number, quote(table.file)),
                   "Give one JSON object a line", [&] {
                     const Json object = parse_strict_json(line);
                     if (!object.is_object()) reject("it is no object");
                     for (const auto& item : object.items()) {
                       if (table.rows.empty()) table.heading.push_back(item.key());
                     }
                     Row& row = table.rows.emplace_back(Row{number});
                     for (const std::string& key : table.heading) {
                       const Json value = object.value(key, Json());
                       if (value.is_null()) table.gaps.try_emplace(row.cells.size(), number);
                       row.cells.push_back(value.is_string() || value.is_null()
                                               ? text_or_empty(value)
                                               : value.dump());
                     }
                   });
  }
}

bool is_json_lines(const fs::path& path) {
  return holds(Names{".jsonl", ".ndjson"}, lowercase(path.extension().string()));
}

std::vector<std::size_t> usual_text_columns(Names heading) {
  static const std::vector<Names> usual{{"sentence1", "sentence2"},
                                        {"text1", "text2"},
                                        {"text_a", "text_b"},
                                        {"question1", "question2"},
                                        {"premise", "hypothesis"},
                                        {"question", "sentence"},
                                        {"sentence"},
                                        {"text"}};
  std::ranges::transform(heading, heading.begin(), lowercase);
  std::vector<std::size_t> places;
  for (const Names& names : usual) {
    const bool is_there =
        std::ranges::all_of(names, [&](const std::string& name) { return holds(heading, name); });
    if (!is_there ||
        (!places.empty() && holds(places, find_column(heading, names.back(), "--text-column"))))
      continue;
    if (!places.empty()) return {};
    for (const std::string& name : names)
      places.push_back(find_column(heading, name, "--text-column"));
  }
  return places;
}

}  // namespace

Names TextRows::column(std::size_t place) const {
  if (gaps.contains(place))
    reject("line {} of {} has no {}; add it", gaps.at(place), quote(file), quote(heading[place]));
  Names cells;
  for (const Row& row : rows) cells.push_back(row.cells[place]);
  return cells;
}

bool is_text_source(const fs::path& path) {
  return is_json_lines(path) || holds(Names{".csv", ".tsv"}, lowercase(path.extension().string()));
}

TextRows read_text_rows(const fs::path& path) {
  TextRows table{path.string()};
  (is_json_lines(path) ? read_json_lines : read_columns)(read_text_file(path), table);
  if (table.rows.empty()) reject("{} has no rows below a heading", quote(table.file));
  if (std::ranges::any_of(table.heading,
                          [](const std::string& cell) { return to_number(cell).has_value(); }))
    reject(
        "the first line of {} holds a number, so it is no heading; add one, such as \"text,label\"",
        quote(table.file));
  return table;
}

std::vector<std::size_t> find_text_columns(const TextRows& rows, const Names& named,
                                           const std::string& label_column) {
  if (named.size() > 2) reject("--text-column: give one column, or two for a pair");
  std::vector<std::size_t> places;
  for (const std::string& name : named)
    places.push_back(find_column(rows.heading, name, "--text-column"));
  if (places.empty()) places = usual_text_columns(rows.heading);
  if (!places.empty()) return places;
  for (std::size_t at = 0; at < rows.heading.size(); ++at) {
    const auto has_word = [&](const Row& row) { return !to_number(trim(row.cells[at])); };
    if (!heads_labels(rows.heading[at]) && rows.heading[at] != label_column &&
        std::ranges::any_of(rows.rows, has_word))
      places.push_back(at);
  }
  if (places.size() != 1)
    reject("{} has {} column of text among {}; name it, or two, with --text-column",
           quote(rows.file), places.empty() ? "no" : "more than one possible",
           printable(join(rows.heading)));
  return places;
}

}  // namespace trtdyno::data
