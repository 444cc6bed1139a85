#include "core/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <map>
#include <utility>

#include "core/fail.hpp"
#include "core/utf8.hpp"

namespace trtdyno {
namespace {

std::string escape_controls(std::string_view text, std::string_view kept) {
  std::string out;
  for (const char c : escape_non_utf8(text)) {
    const auto code = static_cast<unsigned char>(c);
    const bool control = code < 0x20 || code == 0x7F;
    if (control && kept.find(c) == std::string_view::npos) {
      out += fmt::format("\\x{:02x}", code);
    } else {
      out += c;
    }
  }
  return out;
}

std::string shell_word(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("%+,-./:=@_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  return "'" + join(split(word, "'"), "'\\''") + "'";
}

template <class Change>
std::string each_letter(std::string_view text, Change change) {
  std::string out(text);
  for (char& c : out) c = static_cast<char>(change(static_cast<unsigned char>(c)));
  return out;
}

}  // namespace

std::string printable(std::string_view text) { return escape_controls(text, ""); }

std::string printable_lines(std::string_view text) { return escape_controls(text, "\n\t"); }

std::string quote(std::string_view text) { return fmt::format("\"{}\"", printable(text)); }

std::string shell_line(const Names& words) {
  Names quoted;
  for (const auto& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

Names shell_words(std::string_view line) {
  Names words;
  bool in_word = false;
  char open = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    const bool blank = open == 0 && (c == ' ' || c == '\t' || c == '\n');
    if (!std::exchange(in_word, !blank) && !blank) words.emplace_back();
    if (c == open || (open == 0 && (c == '\'' || c == '"'))) {
      open = open == 0 ? c : '\0';
    } else if (c == '\\' && at + 1 < line.size() &&
               (open == 0 || (open == '"' && contains("\"\\$`", line.substr(at + 1, 1))))) {
      words.back() += line[++at];
    } else if (!blank) {
      words.back() += c;
    }
  }
  if (open != 0) reject("{} has a quote that is not closed", quote(line));
  return words;
}

std::string join(const Names& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

Names split(std::string_view text, std::string_view separator) {
  Names parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  parts.emplace_back(text);
  return parts;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lowercase(std::string_view text) {
  return each_letter(text, [](int c) { return std::tolower(c); });
}

std::string uppercase(std::string_view text) {
  return each_letter(text, [](int c) { return std::toupper(c); });
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string format_shape(const Shape& shape, const Names& names) {
  if (shape.empty()) return "scalar";
  Names parts;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] >= 0) {
      parts.push_back(std::to_string(shape[axis]));
    } else {
      const bool named = axis < names.size() && !names[axis].empty();
      parts.push_back(named ? fmt::format("[{}]", printable(names[axis])) : "?");
    }
  }
  return join(parts, "x");
}

std::string format_type(DType dtype, const Shape& shape, const Names& names) {
  return fmt::format("{} {}", to_string(dtype), format_shape(shape, names));
}

std::string plural(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Names grouped_lines(const std::vector<std::pair<std::string, std::string>>& described) {
  constexpr std::size_t kMostListed = 3;
  const auto key_of = [](std::pair<std::string, std::string> one) {
    std::erase_if(one.first, [](char c) { return c >= '0' && c <= '9'; });
    return one;
  };
  std::map<std::pair<std::string, std::string>, std::size_t> counts;
  for (const auto& one : described) ++counts[key_of(one)];
  Names lines;
  for (const auto& one : described) {
    std::size_t& count = counts.at(key_of(one));
    if (count > kMostListed) {
      lines.push_back(
          fmt::format("{} and {} like it: {}", one.first, std::exchange(count, 0) - 1, one.second));
    } else if (count > 0) {
      lines.push_back(one.first + ": " + one.second);
    }
  }
  return lines;
}

}  // namespace trtdyno
