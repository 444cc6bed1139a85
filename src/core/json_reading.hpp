#pragma once

#include "core/fail.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace trtdyno {

/// Empty for null.
inline std::string text_or_empty(const Json& json) {
  return json.is_null() ? "" : json.get<std::string>();
}

/// Returns what `read` does. Its InputError, or the JSON library's, is rejected as
/// "CONTEXT: cause. REMEDY".
template <class Read>
auto read_or_reject(const std::string& context, std::string_view remedy, const Read& read) {
  std::string cause;
  try {
    return read();
  } catch (const Json::exception& error) {
    cause = printable(describe(error));
  } catch (const InputError& error) {
    cause = error.what();
  }
  reject("{}: {}{}{}", context, cause, remedy.empty() ? "" : ". ", remedy);
}

}  // namespace trtdyno
