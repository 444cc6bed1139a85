#include "core/redact.hpp"

#include <array>

#include "core/text.hpp"

namespace trtdyno {
namespace {

constexpr std::string_view kHidden = "***";
constexpr const char* kEndsOfValue = " \t\n&;\"'";

bool is_in_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-';
}

/// "token" alone is also a tensor's name, and a dimension's.
bool names_secret(std::string_view name) {
  const std::string word = lowercase(name);
  constexpr std::array kEndings{"password",   "passwd",      "passphrase", "secret",
                                "apikey",     "api_key",     "api-key",    "access_key",
                                "secret_key", "credentials", "-token",     "-pass",
                                "_pass",      "sshpass",     "auth_token", "access_token"};
  return name.ends_with("TOKEN") || word == "pass" || word == "pwd" || word == "-pw" ||
         std::ranges::any_of(kEndings, [&](const char* ending) { return word.ends_with(ending); });
}

/// Returns where the hidden value ends.
std::size_t hide_value(std::string& text, std::size_t start) {
  const bool quoted = start < text.size() && (text[start] == '"' || text[start] == '\'');
  const std::size_t end =
      quoted ? text.find(text[start], start + 1) : text.find_first_of(kEndsOfValue, start);
  start += quoted ? 1 : 0;
  if (start < std::min(end, text.size()))
    text.replace(start, std::min(end, text.size()) - start, kHidden);
  return start;
}

void hide_in_urls(std::string& text) {
  for (std::size_t at = text.find("://"); at != std::string::npos; at = text.find("://", at + 1)) {
    const std::size_t start = at + 3;
    const std::string rest = text.substr(start, text.find_first_of(" \t\n\"", start) - start);
    const std::size_t host = rest.rfind('@');
    const std::size_t colon = rest.find(':');
    if (host != std::string::npos && colon < host && rest.find('/') > colon)
      text.replace(start + colon + 1, host - colon - 1, kHidden);
  }
}

void hide_named(std::string& text) {
  for (std::size_t at = text.find_first_of("= "); at != std::string::npos;
       at = text.find_first_of("= ", at + 1)) {
    std::size_t start = at;
    while (start > 0 && is_in_name(text[start - 1])) --start;
    const std::string name = text.substr(start, at - start);
    const bool in_query = start > 0 && (text[start - 1] == '?' || text[start - 1] == '&');
    if (name == "sshpass" && text.compare(at, 3, " -p") == 0) {
      at = hide_value(text, at + (text.compare(at, 4, " -p ") == 0 ? 4 : 3));
    } else if ((text[at] == '=' || name.starts_with('-')) &&
               (names_secret(name) || (in_query && name == "token"))) {
      at = hide_value(text, at + 1);
    }
  }
}

std::string home_folder() {
  std::string home = environment("HOME");
  while (home.ends_with('/')) home.pop_back();
  return home;
}

}  // namespace

std::string without_secrets(std::string text) {
  hide_in_urls(text);
  hide_named(text);
  return text;
}

std::string redacted_text(std::string text) {
  text = without_secrets(std::move(text));
  const std::string home = home_folder();
  for (std::size_t at = home.empty() ? std::string::npos : text.find(home); at != std::string::npos;
       at = text.find(home, at + 1)) {
    const std::size_t end = at + home.size();
    if ((at == 0 || !is_in_name(text[at - 1])) && (end == text.size() || !is_in_name(text[end])))
      text.replace(at, home.size(), "~");
  }
  return text;
}

Json redacted(Json json) {
  if (json.is_string()) return redacted_text(json.get<std::string>());
  if (!json.is_structured()) return json;
  bool after_flag = false;
  for (Json& item : json) {
    if (!item.is_string() && !item.is_structured()) continue;
    const std::string word = item.is_string() && json.is_array() ? item.get<std::string>() : "";
    item = after_flag ? Json(kHidden) : redacted(std::move(item));
    after_flag = word.starts_with('-') && !contains(word, "=") && names_secret(word);
  }
  return json;
}

fs::path with_home(const std::string& path) {
  return path.starts_with("~/") ? home_folder() + path.substr(1) : path;
}

}  // namespace trtdyno
