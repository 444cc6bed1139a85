#pragma once

#include <string>
#include <string_view>

namespace trtdyno {

bool is_utf8(std::string_view text);

/// `text` with each byte that is no part of a UTF-8 character written as "\xe9". A file's name may
/// hold such bytes, and no document may. Names that differ in them still differ.
std::string escape_non_utf8(std::string_view text);

}  // namespace trtdyno
