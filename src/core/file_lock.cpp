#include "core/file_lock.hpp"

#include <fcntl.h>

#include <thread>

#include "core/clock.hpp"
#include "core/fail.hpp"

namespace trtdyno {

using namespace std::chrono_literals;

FileLock::FileLock(const fs::path& path, const Reporter& reporter)
    : file_(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  struct flock whole_file{};
  whole_file.l_type = F_WRLCK;
  const Nanos start = now();
  // Polling, since a blocking wait could not be cancelled.
  while (!file_ || ::fcntl(file_.get(), F_OFD_SETLK, &whole_file) != 0) {
    if (!file_ || (errno != EAGAIN && errno != EACCES)) {
      const std::string cause = last_system_error();
      reject("cannot lock {}: {}", quote(path.string()), cause);
    }
    reporter.throw_if_cancelled();
    if (now() - start > 1s) {
      reporter.note("waiting-for-lock", "waiting for another program to unlock {path:?}",
                    fmt::arg("path", path.string()));
    }
    std::this_thread::sleep_for(2ms);
  }
}

}  // namespace trtdyno
