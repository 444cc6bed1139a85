#include "core/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <random>

#include "core/descriptor.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace trtdyno {
namespace {

constexpr int kMostLinks = 40;

[[noreturn]] void reject_unwritable(const fs::path& path) {
  const bool no_folder = errno == ENOENT;
  const std::string cause = no_folder ? "its folder does not exist" : last_system_error();
  reject("cannot write {}: {}", quote(path.string()), cause);
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

fs::path follow_links(fs::path path) {
  std::error_code error;
  for (int hops = 0; hops < kMostLinks && fs::is_symlink(path, error); ++hops) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

void write_parts(const Descriptor& file, const std::vector<ByteView>& parts, const fs::path& path) {
  for (const ByteView part : parts) {
    if (!write_all(file, part)) reject_unwritable(path);
  }
}

/// A new file beside the target, which is removed unless it replaces the target.
class Draft {
 public:
  explicit Draft(const fs::path& path) : shown_(path), target_(follow_links(path)) {
    if (is_folder(target_) || !target_.has_filename()) {
      reject("cannot write {}: it is a folder; give a file's name", quote(path.string()));
    }
    if (path_exists(target_) && ::access(target_.c_str(), W_OK) != 0) reject_unwritable(shown_);
    std::random_device random;
    path_ = target_.parent_path() /
            fmt::format(".{:08x}{:08x}{}", random(), random(), kUnfinishedSuffix);
    file_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file_) reject_unwritable(shown_);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { ::unlink(path_.c_str()); }

  void commit(const std::vector<ByteView>& parts) {
    write_parts(file_, parts, shown_);
    struct stat old{};
    if (::stat(target_.c_str(), &old) == 0) ::fchmod(file_.get(), old.st_mode & 0777U);
    if (::fsync(file_.get()) != 0 && errno != EINVAL) reject_unwritable(shown_);
    if (::rename(path_.c_str(), target_.c_str()) != 0) reject_unwritable(shown_);
  }

 private:
  fs::path shown_;
  fs::path target_;
  fs::path path_;
  Descriptor file_;
};

}  // namespace

void write_atomically(const fs::path& path, const std::vector<ByteView>& parts) {
  if (!is_stream(path)) {
    Draft(path).commit(parts);
    return;
  }
  const Descriptor stream(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!stream) reject_unwritable(path);
  write_parts(stream, parts, path);
}

void write_atomically(const fs::path& path, std::string_view text) {
  write_atomically(path, std::vector{as_bytes(text)});
}

void require_writable(const fs::path& path) {
  if (!is_stream(path)) {
    const Draft trial(path);
  } else if (::access(path.c_str(), W_OK) != 0) {
    reject_unwritable(path);
  }
}

}  // namespace trtdyno
