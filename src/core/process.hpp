#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "core/clock.hpp"
#include "core/descriptor.hpp"
#include "core/text.hpp"

namespace trtdyno {

/// A program started without a shell, whose standard output is read by line.
/// It is stopped when this object goes.
class ChildProcess {
 public:
  /// Looks `command[0]` up on PATH. Throws BackendError if it cannot be started.
  explicit ChildProcess(const Names& command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// The next line, or nothing once the output has ended or `patience` has run out.
  std::optional<std::string> read_line(Nanos patience);
  bool output_ended() const { return ended_; }
  /// Waits for the program to end. Its exit status, or -1 if a signal ended it.
  int wait() const;

 private:
  void read_more(Nanos patience);

  pid_t id_ = -1;
  Descriptor output_;
  std::string pending_;
  bool ended_ = false;
};

}  // namespace trtdyno
