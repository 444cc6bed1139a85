#pragma once

#include <map>
#include <optional>

#include "core/files.hpp"
#include "data/sets/text_table.hpp"

namespace trtdyno::data {

/// Classes' indices by their names.
class ClassIndex {
 public:
  /// `source` says in messages and results where the indices come from.
  explicit ClassIndex(std::string source) : source_(std::move(source)) {}

  /// One class a line, known by the whole line, by its first cell or by its first word.
  static ClassIndex from_list(const std::vector<Row>& rows, const fs::path& path);
  /// JSON or two columns, with the names and the indices in either order; or else a list.
  static ClassIndex from_map(const fs::path& path);
  /// The model's own, in order.
  static ClassIndex from_names(const Names& names);
  /// ImageNette's ten folders, with their indices in ImageNet.
  static ClassIndex imagenette();

  /// A name that is the lower in `rank` wins over the same name for another class.
  void add(const std::string& name, std::int64_t index, int rank = 0);

  bool knows(const std::string& name) const { return entries_.contains(name); }
  /// Rejects a name that is unknown, or that stands for two classes.
  std::int64_t index_of(const std::string& name) const;
  const std::string& source() const { return source_; }
  /// How many classes there are, if it lists them all.
  std::optional<std::int64_t> length() const { return length_; }

 private:
  struct Entry {
    std::int64_t index;
    int rank;
    std::optional<std::int64_t> rival;
  };

  std::string source_;
  std::map<std::string, Entry> entries_;
  std::optional<std::int64_t> length_;
};

}  // namespace trtdyno::data
