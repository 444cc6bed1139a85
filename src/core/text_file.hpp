#pragma once

#include <string>

#include "core/files.hpp"

namespace trtdyno {

/// A file's text as UTF-8, with no byte-order mark and "\n" between lines. Nothing else is changed.
/// Rejects a file that is neither UTF-8 nor UTF-16 with its mark, since its letters are not known.
std::string read_text_file(const fs::path& path);
/// Its bytes as they are. Both reject more than 1 GiB.
Bytes read_text_bytes(const fs::path& path);

/// Without what a copy from a terminal or a web page adds unseen: colour codes, NULs, inner
/// byte-order marks and no-break spaces. For lists of names and for logs, never for a model's
/// input.
std::string without_markup(std::string text);

}  // namespace trtdyno
