#pragma once

#include <string>

#include "core/files.hpp"

namespace trtdyno {

/// A text file as editors, shells and spreadsheets save it, made plain: UTF-8 with no byte-order
/// mark, "\n" between lines, ordinary spaces and no colour codes. It may be UTF-8, UTF-16 or
/// Latin-1.
std::string read_text_file(const fs::path& path);
/// Its bytes as they are. Both reject more than 1 GiB.
Bytes read_text_bytes(const fs::path& path);

}  // namespace trtdyno
