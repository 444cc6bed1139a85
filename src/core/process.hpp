#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/bytes.hpp"
#include "core/clock.hpp"
#include "core/descriptor.hpp"
#include "core/text.hpp"

namespace trtdyno {

struct ChildOptions {
  /// Its standard input takes what send() is given. Otherwise it is empty.
  bool takes_input = false;
  /// Gets each line of its standard error, during a read. Without it, they are dropped.
  std::function<void(std::string_view)> on_error_line;
  /// Each "NAME=value" replaces this process's variable of that name.
  Names variables;
};

/// A program started without a shell. It is stopped, with its children, when this object goes.
class ChildProcess {
 public:
  /// Looks `command[0]` up on PATH. Throws BackendError if it cannot be started.
  explicit ChildProcess(const Names& command, ChildOptions options = {});
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// The next line, or nothing once the output has ended or `patience` has run out.
  std::optional<std::string> read_line(Nanos patience);
  /// The output that has come, waiting up to `patience` for some.
  std::string read_some(Nanos patience);
  /// The program closed its output or ended, whether or not a child of its own holds the pipe.
  bool output_ended() const { return !output_; }

  /// The bytes are written during later reads, so that neither side waits for the other.
  void send(Bytes bytes) { unsent_.push_back(std::move(bytes)); }
  /// Closes its input, and gives it `patience` to end before it is killed.
  void stop(Nanos patience);

  /// Waits for the program to end. Its exit status, or minus the signal that ended it.
  int wait();

 private:
  struct Process;
  void exchange(Nanos patience);
  void write_some();

  ChildOptions options_;
  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
  std::deque<Bytes> unsent_;
  std::string pending_;
  std::string pending_errors_;
  std::unique_ptr<Process> process_;
};

/// "exited with status 2" or "was killed by signal 11 (Segmentation fault)", for what wait() gave.
std::string describe_ending(int status);

}  // namespace trtdyno
