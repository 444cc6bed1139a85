#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>

namespace trtdyno {

enum class Severity {
  log,      ///< A line of the backend's own log.
  note,     ///< A choice made for the user, such as a default shape.
  warning,  ///< Something that casts doubt on the result.
};

/// A note or a warning. Programs test its code and its fields, which docs/diagnostics.md lists.
struct Diagnostic {
  using Value = std::variant<std::int64_t, double, std::string>;

  Severity severity = Severity::note;
  std::string code;
  std::map<std::string, Value> fields;
  /// For a person. Its words may change in any release.
  std::string text;
};

}  // namespace trtdyno
