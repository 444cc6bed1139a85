#include "core/utf8.hpp"

#include <boost/nowide/utf/utf.hpp>
#include <fmt/format.h>

namespace trtdyno {
namespace {

/// How many bytes at the start are whole characters.
std::size_t utf8_prefix(std::string_view text) {
  namespace utf = boost::nowide::utf;
  for (const auto* next = text.begin(); next != text.end();) {
    const auto start = static_cast<std::size_t>(next - text.begin());
    const utf::code_point character = utf::utf_traits<char>::decode(next, text.end());
    if (character == utf::illegal || character == utf::incomplete) return start;
  }
  return text.size();
}

}  // namespace

bool is_utf8(std::string_view text) { return utf8_prefix(text) == text.size(); }

std::string escape_non_utf8(std::string_view text) {
  std::string escaped;
  for (std::size_t whole = 0; (whole = utf8_prefix(text)) < text.size();) {
    escaped.append(text.substr(0, whole));
    escaped += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[whole]));
    text.remove_prefix(whole + 1);
  }
  return escaped.append(text);
}

}  // namespace trtdyno
