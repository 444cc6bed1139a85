#include "runtime/backend_log.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

namespace trtdyno::runtime {
namespace {

// The first errors hold the cause; the rest follow from it.
constexpr std::size_t kMostErrors = 6;
constexpr std::size_t kLongestError = 600;

/// Warnings that come for most models, and about which trtdyno has already done what they ask.
bool is_routine(std::string_view line) {
  constexpr std::array kMarks{"appears in graph inputs",
                              "Removing initializer",
                              "were not assigned to the preferred",
                              "Rerunning with verbose output",
                              "can't constant fold",
                              "scales to fp32",
                              "device discovery",
                              "device_discovery",
                              "has Int64 binding",
                              "generated with INT64 weights"};
  return std::ranges::any_of(kMarks, [&](const char* mark) { return contains(line, mark); });
}

}  // namespace

void BackendLog::write(LogLevel level, std::string_view line) noexcept {
  try {
    const std::scoped_lock lock(mutex_);
    line = trim(line);
    if (level == LogLevel::error && errors_.size() < kMostErrors) {
      const std::string error = printable_lines(line.substr(0, kLongestError));
      if (!holds(errors_, error)) errors_.push_back(error);
    }
    if (subscribers_.empty()) return;
    const Subscriber& subscriber = subscribers_.back();
    if (subscriber.listener) subscriber.listener(line);
    constexpr std::array kMarks{'E', 'W', 'I', 'V'};
    subscriber.reporter.log(
        fmt::format("[{}] {}", kMarks.at(static_cast<std::size_t>(level)), line));
    if (level == LogLevel::warning && !is_routine(line))
      subscriber.reporter.warn("backend-warning", "{backend}: {line}", fmt::arg("backend", title_),
                               fmt::arg("line", line));
  } catch (...) {  // NOLINT(bugprone-empty-catch): nothing may be thrown into a vendor's code
  }
}

BackendLog::Subscription BackendLog::subscribe(const Reporter& reporter,
                                               std::function<void(std::string_view)> listener) {
  const std::scoped_lock lock(mutex_);
  errors_.clear();
  const auto position = subscribers_.insert(subscribers_.end(), {reporter, std::move(listener)});
  return {nullptr, [this, position](void*) {
            const std::scoped_lock relock(mutex_);
            subscribers_.erase(position);
          }};
}

void BackendLog::forget_errors(std::span<const std::string_view> marks) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(errors_, [&](const std::string& error) {
    return std::ranges::any_of(marks, [&](std::string_view mark) { return contains(error, mark); });
  });
}

bool BackendLog::has_errors() {
  const std::scoped_lock lock(mutex_);
  return !errors_.empty();
}

std::string BackendLog::take_errors() {
  const std::scoped_lock lock(mutex_);
  std::string text;
  for (const std::string& error : std::exchange(errors_, {}))
    text += fmt::format("\n  {}: {}", title_, error);
  return text;
}

}  // namespace trtdyno::runtime
