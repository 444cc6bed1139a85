#pragma once

#include "core/descriptor.hpp"
#include "core/files.hpp"
#include "core/reporter.hpp"

namespace trtdyno {

/// Holds an exclusive lock on a file, which it creates if need be and never removes.
///
/// It is an open-file-description lock. Unlike flock(), that excludes the POSIX record locks of
/// Polygraphy and trtexec, and unlike those it also separates the threads of one process.
class FileLock {
 public:
  /// Waits for the lock, until the reporter is cancelled.
  FileLock(const fs::path& path, const Reporter& reporter);

 private:
  Descriptor file_;
};

}  // namespace trtdyno
