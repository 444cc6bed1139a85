#pragma once

#include <map>
#include <optional>

#include "core/text.hpp"

namespace trtdyno::cli::trtexec {

/// trtexec's flags, by their present names and without the dashes.
class Flags {
 public:
  /// Rejects a flag that is unknown, repeated or cannot be honoured.
  explicit Flags(const Names& words);

  bool has(const std::string& name) const { return values_.contains(name); }
  /// Empty if it was not given.
  std::string text(const std::string& name) const {
    return has(name) ? values_.at(name).front() : "";
  }
  Names all(const std::string& name) const { return has(name) ? values_.at(name) : Names(); }
  /// Its value's parts between commas.
  Names list(const std::string& name) const { return has(name) ? split(text(name), ",") : Names(); }
  /// Neither may be negative.
  double number(const std::string& name, double otherwise) const;
  int count(const std::string& name, int otherwise) const;

  /// For each --profile, its "minShapes", "optShapes" and "maxShapes".
  using Shapes = std::map<std::string, std::string>;
  const std::map<int, Shapes>& profiles() const { return profiles_; }

 private:
  void add(const std::string& name, const std::string& value);

  std::map<std::string, Names> values_;
  std::map<int, Shapes> profiles_;
  int profile_ = 0;
};

/// Those that were given, and only matter to a build.
Names build_flags_in(const Flags& flags);

std::string help_text();

}  // namespace trtdyno::cli::trtexec
