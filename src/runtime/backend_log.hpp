#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "core/reporter.hpp"

namespace trtdyno::runtime {

enum class LogLevel { error, warning, info, verbose };

/// A vendor library has one logger for the whole process. This hands its lines to the operation
/// that began last, and keeps its errors for that operation's own message.
class BackendLog {
 public:
  /// Lines go to the reporter for as long as this lives.
  using Subscription = std::shared_ptr<void>;

  explicit BackendLog(std::string title) : title_(std::move(title)) {}

  void write(LogLevel level, std::string_view line) noexcept;
  /// `listener`, if given, sees every line too.
  [[nodiscard]] Subscription subscribe(const Reporter& reporter,
                                       std::function<void(std::string_view)> listener = {});
  /// The errors since the last call or subscription, one on a line, to end a message with.
  std::string take_errors();
  bool has_errors();
  /// Drops the errors that hold one of `marks`.
  void forget_errors(std::span<const std::string_view> marks);

 private:
  struct Subscriber {
    Reporter reporter;
    std::function<void(std::string_view)> listener;
  };

  std::string title_;
  std::recursive_mutex mutex_;
  std::list<Subscriber> subscribers_;
  Names errors_;
};

}  // namespace trtdyno::runtime
