#pragma once

#include <mutex>

#include "trtdyno/observer.hpp"

namespace trtdyno::cli::trtexec {

/// Prints as trtexec does: each line with the time and a letter, and warnings and errors on
/// standard error.
class Log {
 public:
  void set_verbose(bool verbose) { verbose_ = verbose; }
  Observer observer();

  void info(std::string_view lines) { write('I', lines); }
  void warn(std::string_view lines) { write('W', lines); }
  void error(std::string_view lines) { write('E', lines); }
  /// To standard output, as it is.
  void plain(std::string_view text);

 private:
  void write(char level, std::string_view lines);

  bool verbose_ = false;
  std::mutex mutex_;
};

}  // namespace trtdyno::cli::trtexec
