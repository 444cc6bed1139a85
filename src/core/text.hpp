#pragma once

#include <algorithm>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "trtdyno/tensor.hpp"

namespace trtdyno {

using Names = std::vector<std::string>;

/// `text` with control characters written as escapes, so that it cannot steer a terminal, and
/// likewise bytes that are not UTF-8.
std::string printable(std::string_view text);
/// As printable(), but keeping line breaks and tabs.
std::string printable_lines(std::string_view text);
/// Printable and in double quotes, for a message.
std::string quote(std::string_view text);
/// A command line that a POSIX shell splits back into `words`.
std::string shell_line(const Names& words);
/// The words of such a line. Quotes and backslashes work as in a shell, and nothing is expanded.
Names shell_words(std::string_view line);

std::string join(const Names& parts, std::string_view separator = ", ");
/// Keeps empty parts.
Names split(std::string_view text, std::string_view separator);
std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::string uppercase(std::string_view text);
bool contains(std::string_view text, std::string_view part);

/// "1x3x?x?", or "scalar". Free dimensions show their `names` where they have any.
std::string format_shape(const Shape& shape, const Names& names = {});
/// "float32 1x3x224x224".
std::string format_type(DType dtype, const Shape& shape, const Names& names = {});
/// "name: description" for each. More than three whose names differ only in their numbers, and that
/// have the same description, become one line.
Names grouped_lines(const std::vector<std::pair<std::string, std::string>>& described);

/// "1 input", "2 inputs".
std::string plural(std::size_t count, std::string_view noun);

/// Whether `list` holds `value`.
template <std::ranges::range List, class Value>
bool holds(const List& list, const Value& value) {
  return std::ranges::find(list, value) != std::ranges::end(list);
}

/// The `name` member of each item.
template <std::ranges::range List>
Names names_of(const List& items) {
  Names names;
  for (const auto& item : items) names.emplace_back(item.name);
  return names;
}

template <std::ranges::range Map>
Names keys_of(const Map& map) {
  Names keys;
  for (const auto& entry : map) keys.emplace_back(entry.first);
  return keys;
}

}  // namespace trtdyno
