#pragma once

#include <string_view>
#include <vector>

#include "core/bytes.hpp"
#include "core/files.hpp"

namespace trtdyno {

/// Ends the name of a file that is still being written, or whose writer was killed.
inline constexpr std::string_view kUnfinishedSuffix = ".trtdyno-tmp";

/// Replaces `path` with `parts`, so that readers and a kill see the old file or the whole new one.
/// A link is followed and the file's permissions are kept. A device or a pipe is just written to.
void write_atomically(const fs::path& path, const std::vector<ByteView>& parts);
void write_atomically(const fs::path& path, std::string_view text);

/// Rejects a path that write_atomically() could not write, and changes nothing.
void require_writable(const fs::path& path);

}  // namespace trtdyno
