#include "core/names.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"

namespace trtdyno {
namespace {

constexpr std::size_t kMostListed = 8;
constexpr std::size_t kLongestCompared = 256;

/// Levenshtein's distance.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

Names nearest(std::string_view name, const Names& known) {
  const std::string wanted = lowercase(name.substr(0, kLongestCompared));
  std::vector<std::pair<std::size_t, std::string>> ranked;
  for (const std::string& candidate : known) {
    const std::string other = lowercase(candidate.substr(0, kLongestCompared));
    const std::size_t distance = edit_distance(wanted, other);
    ranked.emplace_back(contains(other, wanted) ? distance / 4 : distance, candidate);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), kMostListed));
  Names quoted;
  for (const auto& entry : ranked) quoted.push_back(quote(entry.second));
  return quoted;
}

}  // namespace

bool matches(std::string_view pattern, std::string_view name) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  return name.size() + 1 >= pattern.size() && name.starts_with(pattern.substr(0, star)) &&
         name.ends_with(pattern.substr(star + 1));
}

void reject_unknown(std::string_view option, std::string_view noun, std::string_view name,
                    const Names& known) {
  if (known.empty()) reject("{}: there is no {} {}, nor any other", option, noun, quote(name));
  reject("{}: there is no {} {}; {} {}", option, noun, quote(name),
         known.size() <= kMostListed ? "choose from" : "the nearest are",
         join(nearest(name, known)));
}

void require_choice(std::string_view option, std::string_view value, const Names& choices) {
  if (!holds(choices, value)) {
    reject("{}: {} is not one of {}", option, quote(value), join(choices));
  }
}

Names expand(std::string_view option, std::string_view noun, const std::string& pattern,
             const Names& known) {
  if (holds(known, pattern)) return {pattern};
  Names found;
  for (const std::string& name : known) {
    if (matches(pattern, name)) found.push_back(name);
  }
  if (found.empty()) reject_unknown(option, noun, pattern, known);
  return found;
}

}  // namespace trtdyno
