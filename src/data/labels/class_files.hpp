// Files that give classes their indices. `names` are those that the data use: a line such as
// "speed limit 30" is read in the one way in which the file has them all.
#pragma once

#include <set>

#include "data/labels/class_index.hpp"
#include "data/labels/text_table.hpp"

namespace trtdyno::data {

/// One class a line, known by the whole line, by its first cell or by its first word.
ClassIndex read_class_list(const std::vector<ListLine>& lines, const fs::path& path,
                           const std::set<std::string>& names);

/// JSON or two columns, with the names and the indices in either order; or else a list.
ClassIndex read_class_map(const fs::path& path, const std::set<std::string>& names);

}  // namespace trtdyno::data
