#pragma once

#include "core/files.hpp"

namespace trtdyno {

/// A file or a folder that is removed, with all that it holds, when this object goes, when the
/// process exits, and when SIGINT, SIGTERM or SIGHUP is about to end it. A forked child leaves its
/// parent's alone.
///
/// A signal that the program handles itself stays the program's, which calls
/// remove_temporary_paths() if it then ends without unwinding.
class TemporaryPath {
 public:
  explicit TemporaryPath(const fs::path& path);
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;
  ~TemporaryPath();

  /// It is absolute.
  const fs::path& get() const { return path_; }

  struct Entry;

 private:
  fs::path path_;
  Entry* entry_;
};

/// For a process that is about to end. A signal handler may call it.
void remove_temporary_paths() noexcept;

}  // namespace trtdyno
