#include "reduce/likeness.hpp"

#include <algorithm>
#include <cctype>

namespace trtdyno::reduce {
namespace {

constexpr double kLeastSharedWords = 0.8;

}  // namespace

FailureWords::FailureWords(const std::string& message, const Names& names)
    : names_(names.begin(), names.end()) {
  // The first of several lines only says what was being done.
  const Names lines = split(message, "\n");
  cause_ = words_in(lines.size() > 1 ? lines[1] : message);
}

std::set<std::string> FailureWords::words_in(const std::string& line) const {
  std::string spaced = line;
  std::ranges::replace_if(
      spaced, [](char letter) { return contains("\"',;:()[]{}", {&letter, 1}); }, ' ');
  std::set<std::string> words;
  for (std::string word : split(spaced, " ")) {
    if (word.ends_with('.')) word.pop_back();
    const auto is_letter = [](unsigned char letter) { return std::isalpha(letter) != 0; };
    if (!word.empty() && !names_.contains(word) && std::ranges::all_of(word, is_letter))
      words.insert(word);
  }
  return words;
}

bool FailureWords::is_like(const std::string& message) const {
  return std::ranges::any_of(split(message, "\n"), [&](const std::string& line) {
    const std::set<std::string> words = words_in(line);
    const auto shared = std::ranges::count_if(
        cause_, [&](const std::string& word) { return words.contains(word); });
    return static_cast<double>(shared) >= kLeastSharedWords * static_cast<double>(cause_.size());
  });
}

}  // namespace trtdyno::reduce
