#pragma once

#include <string>

#include "core/files.hpp"
#include "core/json.hpp"

namespace trtdyno {

// What leaves in a result, a manifest, a journal or a log goes through here.

/// With `***` for passwords and tokens: in a URL, as `NAME=VALUE`, or after a flag that names one.
std::string without_secrets(std::string text);

/// The same, with `~` for the user's home too.
std::string redacted_text(std::string text);

/// Every text in it. A list of texts is read as a command's words.
Json redacted(Json json);

/// The path that a redacted one stands for, for this user.
fs::path with_home(const std::string& path);

}  // namespace trtdyno
