#include "data/labels/class_files.hpp"

#include "core/json_reading.hpp"
#include "core/text_file.hpp"

namespace trtdyno::data {
namespace {

using NameSet = std::set<std::string>;

void add_spellings(ClassIndex& classes, const std::string& name, std::int64_t index) {
  classes.add(name, index);
  classes.add(name.substr(0, name.find(',')), index, 1);
  classes.add(name.substr(0, name.find_first_of(" \t,;")), index, 2);
}

ClassIndex in_line_order(const std::vector<ListLine>& lines, const fs::path& path) {
  ClassIndex classes(path.string(), std::ssize(lines));
  for (std::int64_t index = 0; const ListLine& line : lines) {
    add_spellings(classes, line.text, index);
    const auto filled = std::ranges::find_if_not(line.cells, &std::string::empty);
    const bool alone = std::ranges::count(line.cells, "") + 1 == std::ssize(line.cells);
    if (filled != line.cells.end()) {
      classes.add(*filled, index, alone ? 0 : 1);
      classes.add(filled->substr(0, filled->find_first_of(" \t,")), index, 2);
    }
    ++index;
  }
  return classes;
}

/// The lines with no separator are cut at a space, a colon or an equals sign next to the index.
Names cells_around(const ListLine& line, bool index_last) {
  if (line.cells.size() > 1) return line.cells;
  std::string text = line.text;
  const std::size_t at = index_last ? text.find_last_not_of("0123456789. \t")
                                    : text.find_first_not_of("0123456789 \t");
  if (at != std::string::npos && (text[at] == ':' || text[at] == '=')) text[at] = ' ';
  return cut_at_space(text, index_last);
}

/// With the names in one column and the indices in another. Nothing unless most lines have both.
std::optional<ClassIndex> in_columns(const std::vector<ListLine>& lines, const fs::path& path,
                                     std::size_t name, std::size_t index, bool keeps_order) {
  ClassIndex classes(path.string(), keeps_order ? std::optional(std::ssize(lines)) : std::nullopt);
  std::int64_t entries = 0;
  for (std::int64_t place = 0; place < std::ssize(lines); ++place) {
    const Names cells = cells_around(lines[static_cast<std::size_t>(place)], index > name);
    const auto number =
        std::max(name, index) < cells.size() ? to_index(cells[index]) : std::nullopt;
    if (!number) continue;
    add_spellings(classes, cells[name], *number);
    if (*number != place) classes.out_of_order = true;
    ++entries;
  }
  return 2 * entries > std::ssize(lines) ? std::optional(classes) : std::nullopt;
}

/// Whether a heading among the first lines allows this column for the indices.
bool may_hold_indices(const std::vector<ListLine>& lines, std::size_t column) {
  static const Names of_names{"name", "class_name", "folder", "wnid", "synset"};
  static const Names of_indices{"class_index", "class_id", "label_id"};
  for (const ListLine& line : lines | std::views::take(10)) {
    if (column >= line.cells.size() || line.cells.size() < 2) continue;
    const auto heads_indices = [&](const std::string& cell) {
      return holds(of_indices, lowercase(cell));
    };
    if (std::ranges::any_of(line.cells, heads_indices)) return heads_indices(line.cells[column]);
    if (holds(of_names, lowercase(line.cells[column]))) return false;
  }
  return true;
}

/// Of all the ways to read the lines, the one that has `names` most exactly.
ClassIndex best_reading(const std::vector<ListLine>& lines, const fs::path& path,
                        const NameSet& names, bool is_list) {
  constexpr std::size_t kMostColumns = 8;
  std::vector<ClassIndex> readings;
  for (std::size_t name = 0; name < kMostColumns; ++name) {
    for (std::size_t index = 0; index < kMostColumns; ++index) {
      if (name == index || !may_hold_indices(lines, index)) continue;
      if (auto reading = in_columns(lines, path, name, index, is_list))
        readings.push_back(std::move(*reading));
    }
  }
  readings.push_back(in_line_order(lines, path));
  const auto fit = [&](const ClassIndex& classes) { return classes.fit_to(names); };
  std::ranges::stable_sort(readings, {}, fit);
  const ClassIndex& best = readings.front();
  for (const ClassIndex& other : readings | std::views::drop(1)) {
    const auto differs = [&](const std::string& name) {
      return best.index_of(name) != other.index_of(name);
    };
    if (fit(other) == fit(best) && fit(best).first == 0 && std::ranges::any_of(names, differs))
      reject(
          R"({} can be read in two ways, which give {} different indices; head its columns "name" and "class_index")",
          quote(path.string()), quote(*std::ranges::find_if(names, differs)));
  }
  return best;
}

std::optional<std::int64_t> index_in(const Json& json) {
  return to_index(json.is_string() ? std::string(trim(json.get<std::string>())) : json.dump());
}

void add_names_by_index(ClassIndex& classes, const Json& json) {
  for (const auto& [key, value] : json.items()) {
    const auto index = to_index(trim(key));
    for (const Json& name : value.is_array() ? value : Json::array({value})) {
      if (!index || !(name.is_string() || name.is_number_integer()))
        reject("{} has no index; expected {{\"NAME\": INDEX}}", quote(key));
      add_spellings(classes,
                    name.is_string() ? std::string(trim(name.get<std::string>())) : name.dump(),
                    *index);
    }
  }
}

void add_indices_by_name(ClassIndex& classes, const Json& json) {
  for (const auto& [key, value] : json.items()) {
    const auto index = index_in(value);
    if (!index) reject("{} has no index; expected {{\"NAME\": INDEX}}", quote(key));
    add_spellings(classes, std::string(trim(key)), *index);
  }
}

/// An index is a number or a key, and a name is a text.
bool has_indices_as_values(const Json& json) {
  if (!json.is_object()) return false;
  if (std::ranges::all_of(json, &Json::is_number)) return true;
  return std::ranges::any_of(json.get_ref<const Json::object_t&>(),
                             [](const auto& entry) { return !to_index(trim(entry.first)); });
}

void add_json(ClassIndex& classes, const Json& json) {
  if (json.is_object() && json.contains("id2label")) {
    add_names_by_index(classes, json.at("id2label"));
  } else if (json.is_object() && json.contains("label2id")) {
    add_indices_by_name(classes, json.at("label2id"));
  } else {
    (has_indices_as_values(json) ? add_indices_by_name : add_names_by_index)(classes, json);
  }
}

}  // namespace

ClassIndex read_class_list(const std::vector<ListLine>& lines, const fs::path& path,
                           const NameSet& names) {
  ClassIndex classes = best_reading(lines, path, names, true);
  if (classes.out_of_order)
    reject("{} numbers its classes otherwise than by their lines; give the file with --class-map",
           quote(path.string()));
  return classes;
}

ClassIndex read_class_map(const fs::path& path, const NameSet& names) {
  const std::string text = read_text_file(path);
  const std::string_view start = trim(text);
  if (!start.starts_with('{') && !start.starts_with('[') && path.extension() != ".json")
    return best_reading(read_list(text), path, names, false);
  ClassIndex classes(path.string());
  return read_or_reject("--class-map: in " + quote(path.string()), "", [&] {
    add_json(classes, parse_strict_json(text));
    return classes;
  });
}

}  // namespace trtdyno::data
