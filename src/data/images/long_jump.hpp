#pragma once

#include <csetjmp>
#include <string>

#include "core/fail.hpp"

namespace trtdyno::data {

// NOLINTBEGIN(modernize-avoid-setjmp-longjmp): an exception cannot pass through a C library

/// Turns the error callback of libjpeg or libpng, which must not return, into an InputError.
class LongJump {
 public:
  explicit LongJump(const char* format) : format_(format) {}

  /// While `calls` is in the library, it must hold no object with a destructor.
  template <class Calls>
  void guard(const Calls& calls) {
    if (setjmp(target_) != 0) reject("it is a damaged {} ({})", format_, cause_);
    calls();
  }

  [[noreturn]] void leave(const char* cause) {
    cause_ = cause;
    std::longjmp(target_, 1);
  }

 private:
  const char* format_;
  std::string cause_;
  std::jmp_buf target_{};
};

// NOLINTEND(modernize-avoid-setjmp-longjmp)

}  // namespace trtdyno::data
