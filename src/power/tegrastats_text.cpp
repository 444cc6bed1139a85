#include "power/tegrastats_text.hpp"

#include "core/text.hpp"
#include "core/units.hpp"

namespace trtdyno::power {
namespace {

/// Takes the next word off `text`. Spreadsheets add quotes and separators.
std::string_view take_word(std::string_view& text) {
  constexpr std::string_view kBetween = " \t\r\n\",;";
  text.remove_prefix(std::min(text.find_first_not_of(kBetween), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(kBetween));
  text.remove_prefix(word.size());
  return word;
}

/// The first number of "now/average" or "now/average/peak", each with or without "mW".
std::optional<double> milliwatts_in(std::string_view word) {
  if (!contains(word, "/")) return std::nullopt;
  std::optional<double> first;
  for (std::string_view part : split(word, "/")) {
    if (part.ends_with("mW")) part.remove_suffix(2);
    const auto number = to_integer(part);
    if (!number || *number < 0) return std::nullopt;
    first = first.value_or(static_cast<double>(*number));
  }
  return first;
}

bool is_rail_name(std::string_view word) {
  // NC is a channel that is not connected; a memory field that is cut short looks like a rail.
  return !word.empty() && word.front() >= 'A' && word != "NC" && word != "SWAP" &&
         !word.ends_with("RAM");
}

bool starts_report(std::string_view name, std::string_view value) {
  return name.ends_with("RAM") && !name.ends_with("IRAM") && contains(value, "/") &&
         contains(value, "MB");
}

}  // namespace

std::vector<std::vector<Rail>> parse_tegrastats(std::string_view text) {
  std::vector<std::vector<Rail>> reports;
  std::string_view name;
  for (std::string_view word; !(word = take_word(text)).empty(); name = word) {
    if (starts_report(name, word)) reports.emplace_back();
    const auto mw = milliwatts_in(word);
    if (mw && !reports.empty() && is_rail_name(name))
      reports.back().push_back({std::string(name), *mw});
  }
  return reports;
}

}  // namespace trtdyno::power
