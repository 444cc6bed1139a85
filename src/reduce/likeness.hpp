#pragma once

#include <set>
#include <string>

#include "core/text.hpp"

namespace trtdyno::reduce {

/// A failure's message without the names and numbers in it, which change as the graph shrinks.
class FailureWords {
 public:
  /// `names` are those of the model's nodes and values.
  FailureWords(const std::string& message, const Names& names);

  /// Whether the message has a line that is much like this one's first cause.
  bool is_like(const std::string& message) const;

 private:
  std::set<std::string> words_in(const std::string& line) const;

  std::set<std::string> names_;
  std::set<std::string> cause_;
};

}  // namespace trtdyno::reduce
