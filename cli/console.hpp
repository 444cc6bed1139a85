#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>
#include <thread>

#include "core/clock.hpp"
#include "core/descriptor.hpp"
#include "settings.hpp"

namespace trtdyno::cli {

/// Results go to standard output; notes, warnings and progress to standard error, and to --log.
///
/// On a terminal, progress is one line that is redrawn. Elsewhere, only a long stage gets a line
/// now and then.
class Console {
 public:
  explicit Console(const Settings& settings);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  /// It is written as it comes, so that it survives a crash in the backend. Call this before any
  /// other thread has the observer.
  void open_log(const fs::path& path);

  Observer observer();
  void message(Severity severity, std::string_view text);
  void error(std::string_view text);
  /// Ends the progress line first. Rejects a standard output that cannot be written.
  void print(std::string_view text);

 private:
  void set_progress(const Progress& progress);
  void tick(const std::stop_token& stop);
  bool is_new(const std::string& line);
  void draw();
  void write_line(const std::string& line, bool shown);
  void erase_progress();

  bool verbose_;
  bool terminal_;
  std::atomic<bool> logging_ = false;
  Descriptor output_;
  Descriptor log_;
  std::set<std::string> said_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::optional<Progress> progress_;
  Nanos stage_start_{};
  Nanos last_line_{};
  bool drawn_ = false;
  std::jthread ticker_;
};

}  // namespace trtdyno::cli
