#pragma once

#include <map>

#include "core/files.hpp"
#include "data/labels/csv.hpp"

namespace trtdyno::data {

/// A file of texts, in columns that have headings.
struct TextRows {
  std::string file;
  Names heading;
  /// Each has a cell for every heading.
  std::vector<Row> rows;

  /// For a column in which JSON has a null or no key, the first such line.
  std::map<std::size_t, std::size_t> gaps;

  /// Rejects one with a gap.
  Names column(std::size_t place) const;
};

/// By its extension: .csv, .tsv, .jsonl or .ndjson.
bool is_text_source(const fs::path& path);

TextRows read_text_rows(const fs::path& path);

/// The places of the one or two columns of text: those `named`, or else those with a usual heading,
/// or else the only ones that hold words and are not headed as labels.
std::vector<std::size_t> find_text_columns(const TextRows& rows, const Names& named,
                                           const std::string& label_column);

}  // namespace trtdyno::data
