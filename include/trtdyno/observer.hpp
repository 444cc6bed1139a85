#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "trtdyno/diagnostic.hpp"

namespace trtdyno {

struct Progress {
  std::string stage;               ///< Such as "building" or "measuring".
  std::string detail;              ///< Free text for a person.
  std::optional<double> fraction;  ///< From 0 to 1, where it is known.
  bool cancellable = true;         ///< False while the backend will not ask `cancelled`.
};

/// Follows a long call. Every member is optional. They may be called from a backend's threads,
/// though never two at once, and must not throw.
struct Observer {
  std::function<void(Severity, std::string_view)> on_message;
  std::function<void(const Progress&)> on_progress;
  /// Polled often. Once true, a build throws Cancelled and a measurement returns what it has.
  std::function<bool()> cancelled;
  /// Gets each note and warning too, with its code and its fields.
  std::function<void(const Diagnostic&)> on_diagnostic;
};

}  // namespace trtdyno
