#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/bytes.hpp"
#include "core/descriptor.hpp"
#include "core/files.hpp"

namespace trtdyno {

/// Ends the name of a file that is still being written, or whose writer was killed.
inline constexpr std::string_view kUnfinishedSuffix = ".trtdyno-tmp";

/// Replaces `path` with `parts`, so that readers and a kill see the old file or the whole new one.
/// A link is followed and the file's permissions are kept. A stream is just written to.
void write_atomically(const fs::path& path, const std::vector<ByteView>& parts);
void write_atomically(const fs::path& path, std::string_view text);
void write_in_pieces(const fs::path& path, const ByteSource& source);

/// The same for a file and the `sidecar` that describes it, which is removed if there is no `text`.
/// Of several writers at once, one's pair remains. A stream gets no sidecar.
void write_with_sidecar(const fs::path& path, const std::vector<ByteView>& parts,
                        const fs::path& sidecar, const std::optional<std::string>& text);

/// The same for a file that is wrong with any `data` but its own, in the file `data_path`. Both are
/// written first, and `path` is absent from the moment of the first rename to that of the second.
void write_with_data(const fs::path& path, ByteView content, const fs::path& data_path,
                     const ByteSource& data);

/// For a file that is written as it comes, such as a log. It starts empty, unless it is a stream or
/// the file that standard output or standard error already goes to.
Descriptor open_to_write(const fs::path& path);

/// Rejects a path that write_atomically() could not write, and changes nothing.
void require_writable(const fs::path& path);

/// A device, a pipe, or a descriptor of this process such as /dev/stderr, whatever that leads to.
bool is_stream(const fs::path& path);
/// The file that writing to `path` makes or replaces.
fs::path follow_links(fs::path path);
/// Whether a file with kUnfinishedSuffix has lost its writer.
bool is_abandoned(const fs::path& unfinished);

}  // namespace trtdyno
