#include "core/text_file.hpp"

#include <iconv.h>

#include <cstdint>
#include <optional>

#include "core/fail.hpp"
#include "core/owned.hpp"
#include "core/text.hpp"

namespace trtdyno {
namespace {

std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  iconv_t opened = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) return std::nullopt;
  const Owned<void, ::iconv_close> converter(opened);
  std::string text(3 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  ::iconv(converter.get(), &in, &unread, &out, &room);
  return unread == 0 ? std::optional(text.substr(0, text.size() - room)) : std::nullopt;
}

/// Without NULs and a terminal's colour codes.
std::string without_controls(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) == "\x1B[") {
      at = std::min(text.find_first_not_of("0123456789;", at + 2), text.size());
    } else if (text[at] != '\0') {
      plain += text[at];
    }
  }
  return plain;
}

const char* encoding_of(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return "UTF-16";
  if (bytes.size() >= 2 && (bytes[0] == '\0') != (bytes[1] == '\0'))
    return bytes[0] == '\0' ? "UTF-16BE" : "UTF-16LE";
  return "UTF-8";
}

}  // namespace

std::string read_text_file(const fs::path& path) {
  const std::string bytes(read_text_bytes(path).text());
  const char* const encoding = encoding_of(bytes);
  std::optional<std::string> text = to_utf8(bytes, encoding);
  if (!text && encoding == std::string_view("UTF-8")) text = to_utf8(bytes, "LATIN1");
  if (!text) reject("{} is not text, or is cut short; save it as UTF-8", quote(path.string()));
  for (const auto& [odd, plain] :
       {std::pair{"\uFEFF", ""}, {"\u00A0", " "}, {"\r\n", "\n"}, {"\r", "\n"}}) {
    if (contains(*text, odd)) text = join(split(*text, odd), plain);
  }
  return without_controls(*text);
}

}  // namespace trtdyno
