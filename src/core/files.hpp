#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/bytes.hpp"

namespace trtdyno {

namespace fs = std::filesystem;

/// Maps a regular file and reads any other, such as a pipe. Rejects what cannot be read.
Bytes map_file(const fs::path& path);
/// A copy of the file, for files that other programs rewrite in place.
Bytes read_file(const fs::path& path);
/// The trimmed text of a small system file; nothing if it cannot be read.
std::optional<std::string> read_system_file(const fs::path& path);

/// A folder's entries in order; none if it cannot be read.
std::vector<fs::path> list_folder(const fs::path& folder);
/// False, rather than an exception, for a path that cannot be examined.
bool path_exists(const fs::path& path);
bool is_folder(const fs::path& path);
bool same_file(const fs::path& a, const fs::path& b);

/// The variable's value; empty if it is not set.
std::string environment(const char* name);

/// Makes a folder below cache_folder(), which no other user can then enter. Rejects if it cannot.
void make_cache_folder(const fs::path& folder);

/// Where trtdyno keeps its caches; empty if the environment names no home.
fs::path cache_folder();

}  // namespace trtdyno
