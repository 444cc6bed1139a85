#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>
#include <vector>

#include "trtdyno/error.hpp"

namespace trtdyno {

/// Throws an InputError.
template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  throw InputError(fmt::format(format, std::forward<Args>(args)...));
}

/// Throws a BackendError.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw BackendError(fmt::format(format, std::forward<Args>(args)...));
}

/// An InputError that more arguments would mend, so that a front end can show the whole command.
class MissingArguments : public InputError {
 public:
  MissingArguments(const std::string& message, std::vector<std::string> arguments)
      : InputError(message), arguments_(std::move(arguments)) {}
  const std::vector<std::string>& arguments() const { return arguments_; }

 private:
  std::vector<std::string> arguments_;
};

}  // namespace trtdyno
