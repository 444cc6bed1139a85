#include "data/sets/class_index.hpp"

#include "core/fail.hpp"
#include "core/json_reading.hpp"
#include "core/names.hpp"
#include "core/text_file.hpp"

namespace trtdyno::data {
namespace {

std::string first_word(const std::string& text) {
  return text.substr(0, text.find_first_of(" \t,;"));
}

void add_spellings(ClassIndex& classes, const std::string& name, std::int64_t index) {
  classes.add(name, index);
  classes.add(name.substr(0, name.find(',')), index, 1);
  classes.add(first_word(name), index, 2);
}

/// A row's name and index, if it has both.
std::optional<std::pair<std::string, std::int64_t>> entry_in(const Row& row) {
  for (const auto& [name, value] : pairs_in(row)) {
    if (const auto index = to_index(value)) return std::pair{name, *index};
  }
  return std::nullopt;
}

bool is_map(const std::vector<Row>& rows) {
  return 2 * std::ranges::count_if(rows, [](const Row& row) { return entry_in(row).has_value(); }) >
         std::ssize(rows);
}

std::optional<std::int64_t> index_in(const Json& json) {
  return to_index(json.is_string() ? std::string(trim(json.get<std::string>())) : json.dump());
}

void add_json(ClassIndex& classes, const Json& json) {
  for (const char* part : {"id2label", "label2id"}) {
    if (!json.is_object() || !json.contains(part)) continue;
    add_json(classes, json.at(part));
    return;
  }
  for (const auto& [key, value] : json.items()) {
    if (const auto index = index_in(value); index && json.is_object()) {
      add_spellings(classes, std::string(trim(key)), *index);
      continue;
    }
    const auto index = to_index(trim(key));
    for (const Json& name : value.is_array() ? value : Json::array({value})) {
      if (!index || !name.is_string())
        reject("{} has no index; expected {{\"NAME\": INDEX}}", quote(key));
      add_spellings(classes, std::string(trim(name.get<std::string>())), *index);
    }
  }
}

ClassIndex from_json(const std::string& text, const fs::path& path) {
  ClassIndex classes(path.string());
  return read_or_reject("--class-map: in " + quote(path.string()), "", [&] {
    add_json(classes, parse_strict_json(text));
    return classes;
  });
}

}  // namespace

ClassIndex ClassIndex::from_list(const std::vector<Row>& rows, const fs::path& path) {
  ClassIndex classes(path.string());
  classes.length_ = std::ssize(rows);
  const bool numbered = is_map(rows);
  std::int64_t index = 0;
  for (const Row& row : rows) {
    const auto entry = numbered ? entry_in(row) : std::nullopt;
    if (entry && entry->second != index && first_word(row.text) != std::to_string(index)) {
      reject(
          "{} numbers its classes, and line {} has {} in the place of {}; give the file with "
          "--class-map",
          quote(path.string()), row.line, entry->second, index);
    }
    if (entry) add_spellings(classes, entry->first, index);
    classes.add(row.text, index);
    add_spellings(classes, row.cells.front(), index++);
  }
  return classes;
}

ClassIndex ClassIndex::from_map(const fs::path& path) {
  const std::string text = read_text_file(path);
  const std::vector<Row> rows = read_rows(text);
  const std::string_view start = trim(text);
  if (start.starts_with('{') || start.starts_with('[') || path.extension() == ".json")
    return from_json(text, path);
  if (!is_map(rows)) return from_list(rows, path);
  ClassIndex classes(path.string());
  for (const Row& row : rows) {
    if (const auto entry = entry_in(row)) add_spellings(classes, entry->first, entry->second);
  }
  return classes;
}

ClassIndex ClassIndex::from_names(const Names& names) {
  ClassIndex classes("the model's names for its classes");
  for (std::int64_t index = 0; const std::string& name : names) {
    classes.add(name, index);
    classes.add(name.substr(0, name.find(',')), index++, 1);
  }
  return classes;
}

ClassIndex ClassIndex::imagenette() {
  ClassIndex classes("ImageNette's indices in ImageNet");
  for (const auto& [name, index] : {std::pair{"n01440764", 0},
                                    {"n02102040", 217},
                                    {"n02979186", 482},
                                    {"n03000684", 491},
                                    {"n03028079", 497},
                                    {"n03394916", 566},
                                    {"n03417042", 569},
                                    {"n03425413", 571},
                                    {"n03445777", 574},
                                    {"n03888257", 701}})
    classes.add(name, index);
  classes.length_ = 1000;
  return classes;
}

void ClassIndex::add(const std::string& name, std::int64_t index, int rank) {
  Entry& entry = entries_.try_emplace(name, Entry{index, rank}).first->second;
  if (rank < entry.rank) entry = {index, rank};
  if (rank == entry.rank && index != entry.index) entry.rival = index;
}

std::int64_t ClassIndex::index_of(const std::string& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) reject_unknown(printable(source_), "class", name, keys_of(entries_));
  if (const auto rival = found->second.rival) {
    reject("{}: {} is both class {} and class {}; keep one, or give each its own name",
           printable(source_), quote(name), found->second.index, *rival);
  }
  return found->second.index;
}

}  // namespace trtdyno::data
