#include "core/text_file.hpp"

#include <iconv.h>

#include <cstdint>

#include "core/fail.hpp"
#include "core/owned.hpp"
#include "core/text.hpp"

namespace trtdyno {
namespace {

constexpr std::string_view kByteOrderMark = "\uFEFF";

void replace_all(std::string& text, std::string_view old, std::string_view replacement) {
  if (contains(text, old)) text = join(split(text, old), replacement);
}

std::string to_utf8(std::string_view bytes, const fs::path& path) {
  const bool wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  const char* const encoding = wide ? "UTF-16" : "UTF-8";
  iconv_t opened = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    reject("this system cannot read {}; save {} as UTF-8", encoding, quote(path.string()));
  const Owned<void, ::iconv_close> converter(opened);
  std::string text(wide ? 2 * bytes.size() : bytes.size(), '\0');
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it gets the size, and only reads
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  ::iconv(converter.get(), &in, &unread, &out, &room);
  text.resize(text.size() - room);
  if (unread > 0) {
    reject(
        "line {} of {} is not {}: it is in another encoding, cut short or no text; save it as "
        "UTF-8",
        std::ranges::count(text, '\n') + 1, quote(path.string()), encoding);
  }
  return text;
}

}  // namespace

std::string read_text_file(const fs::path& path) {
  std::string text = to_utf8(read_text_bytes(path).text(), path);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  return text;
}

std::string without_markup(std::string text) {
  replace_all(text, kByteOrderMark, "");
  replace_all(text, "\u00A0", " ");
  std::erase(text, '\0');
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.compare(at, 2, "\x1B[") == 0) {
      at = std::min(text.find_first_not_of("0123456789;", at + 2), text.size());
    } else {
      plain += text[at];
    }
  }
  return plain;
}

}  // namespace trtdyno
