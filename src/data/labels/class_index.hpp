#pragma once

#include <map>
#include <optional>
#include <set>

#include "core/files.hpp"
#include "data/labels/text_table.hpp"

namespace trtdyno::data {

/// Classes' indices by their names.
class ClassIndex {
 public:
  /// `source` says in messages and results where the indices come from.
  explicit ClassIndex(std::string source, std::optional<std::int64_t> length = {})
      : source_(std::move(source)), length_(length) {}

  /// The model's own, in order.
  static ClassIndex from_names(const Names& names);
  /// ImageNette's ten folders, with their indices in ImageNet.
  static ClassIndex imagenette();

  /// A name that is the lower in `rank` wins over the same name for another class.
  void add(const std::string& name, std::int64_t index, int rank = 0);

  bool knows(const std::string& name) const { return find(name) != nullptr; }
  /// How many of `names` it lacks, and the worst rank among the others. Less is better.
  std::pair<std::size_t, int> fit_to(const std::set<std::string>& names) const;
  /// Rejects a name that is unknown, or that stands for two classes.
  std::int64_t index_of(const std::string& name) const;
  const std::string& source() const { return source_; }
  /// How many classes there are, if it lists them all.
  std::optional<std::int64_t> length() const { return length_; }

  /// Its file gives an index that is not its line's.
  bool out_of_order = false;

 private:
  struct Entry {
    std::int64_t index;
    int rank;
    std::optional<std::int64_t> rival;
  };

  const Entry* find(const std::string& name) const;

  std::string source_;
  std::map<std::string, Entry> entries_;
  std::optional<std::int64_t> length_;
};

}  // namespace trtdyno::data
