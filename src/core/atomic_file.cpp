#include "core/atomic_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdio>
#include <random>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/temporary_path.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace trtdyno {
namespace {

constexpr int kMostLinks = 40;
/// No live writer takes this long over one file.
constexpr auto kLongestWrite = std::chrono::hours(1);

[[noreturn]] void reject_unwritable(const fs::path& path) {
  const bool no_folder = errno == ENOENT;
  const std::string cause = no_folder ? "its folder does not exist" : last_system_error();
  reject("cannot write {}: {}", quote(path.string()), cause);
}

bool names_descriptor(const fs::path& path) {
  std::error_code ignored;
  return fs::equivalent(path.parent_path(), "/proc/self/fd", ignored);
}

/// Opening /dev/stderr anew would write from the start of a file that it was redirected to.
Descriptor open_stream(const fs::path& path) {
  const fs::path target = follow_links(path);
  const auto number = to_integer(target.filename().string());
  Descriptor stream(number && names_descriptor(target)
                        ? ::fcntl(static_cast<int>(*number), F_DUPFD_CLOEXEC, 3)
                        : ::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!stream) reject_unwritable(path);
  return stream;
}

void write_parts(const Descriptor& file, const ByteSource& source, const fs::path& path) {
  source([&](ByteView part) {
    if (!write_all(file, part)) reject_unwritable(path);
  });
}

fs::path unfinished_beside(const fs::path& target, std::uint64_t tag) {
  return target.parent_path() / fmt::format(".{:016x}{}", tag, kUnfinishedSuffix);
}

std::uint64_t random_tag() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>()(random);
}

/// A new file beside the target, which is removed unless it replaces the target. It is locked
/// meanwhile, for is_abandoned().
class Draft {
 public:
  explicit Draft(const fs::path& path)
      : shown_(path), target_(follow_links(path)), path_(unfinished_beside(target_, random_tag())) {
    if (is_folder(target_) || !target_.has_filename()) {
      reject("cannot write {}: it is a folder; give a file's name", quote(path.string()));
    }
    if (path_exists(target_) && ::access(target_.c_str(), W_OK) != 0) reject_unwritable(shown_);
    file_ = Descriptor(::open(path_.get().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file_) reject_unwritable(shown_);
    ::flock(file_.get(), LOCK_EX);
  }

  Draft& write(const ByteSource& parts) {
    write_parts(file_, parts, shown_);
    struct stat old{};
    if (::stat(target_.c_str(), &old) == 0) ::fchmod(file_.get(), old.st_mode & 0777U);
    if (::fsync(file_.get()) != 0 && errno != EINVAL) reject_unwritable(shown_);
    return *this;
  }

  void commit() const {
    if (::rename(path_.get().c_str(), target_.c_str()) != 0) reject_unwritable(shown_);
  }

 private:
  fs::path shown_;
  fs::path target_;
  TemporaryPath path_;
  Descriptor file_;
};

/// Keeps other writers of `target` waiting, where the file system has locks. Unlike FileLock, it
/// leaves no file behind, so a waiter may wake to find that it holds a removed one.
class RenameLock {
 public:
  explicit RenameLock(const fs::path& target)
      : path_(unfinished_beside(target, seeded_hash(target.filename().string(), 0))) {
    struct stat status{};
    do {
      file_ = Descriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    } while (::flock(file_.get(), LOCK_EX) == 0 && ::fstat(file_.get(), &status) == 0 &&
             status.st_nlink == 0);
  }
  RenameLock(const RenameLock&) = delete;
  RenameLock& operator=(const RenameLock&) = delete;
  ~RenameLock() {
    ::unlink(path_.c_str());
    // A child that was forked meanwhile shares the lock.
    ::flock(file_.get(), LOCK_UN);
  }

 private:
  fs::path path_;
  Descriptor file_;
};

}  // namespace

fs::path follow_links(fs::path path) {
  std::error_code error;
  for (int hops = 0; hops < kMostLinks && fs::is_symlink(path, error) && !names_descriptor(path);
       ++hops) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || names_descriptor(follow_links(path));
}

void write_in_pieces(const fs::path& path, const ByteSource& source) {
  is_stream(path) ? write_parts(open_stream(path), source, path)
                  : Draft(path).write(source).commit();
}

void write_atomically(const fs::path& path, const std::vector<ByteView>& parts) {
  write_in_pieces(path, source_of(parts));
}

void write_atomically(const fs::path& path, std::string_view text) {
  write_atomically(path, std::vector{as_bytes(text)});
}

void write_with_sidecar(const fs::path& path, const std::vector<ByteView>& parts,
                        const fs::path& sidecar, const std::optional<std::string>& text) {
  if (is_stream(path)) {
    write_atomically(path, parts);
    return;
  }
  Draft main(path);
  std::optional<Draft> second;
  main.write(source_of(parts));
  if (text) second.emplace(sidecar).write(source_of({as_bytes(*text)}));
  const RenameLock lock(follow_links(path));
  main.commit();
  second ? second->commit() : void(::unlink(sidecar.c_str()));
}

void write_with_data(const fs::path& path, ByteView content, const fs::path& data_path,
                     const ByteSource& data) {
  if (is_stream(path))
    reject("cannot write {}: its weights need a file beside it; give a file's name",
           quote(path.string()));
  Draft main(path);
  Draft second(data_path);
  main.write(source_of({content}));
  second.write(data);
  const fs::path target = follow_links(path);
  const RenameLock lock(target);
  if (::unlink(target.c_str()) != 0 && errno != ENOENT) reject_unwritable(path);
  second.commit();
  main.commit();
}

Descriptor open_to_write(const fs::path& path) {
  if (is_stream(path)) return open_stream(path);
  for (const char* const standard : {"/dev/stderr", "/dev/stdout"}) {
    if (same_file(path, standard)) return open_stream(standard);
  }
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) reject_unwritable(path);
  return file;
}

void require_writable(const fs::path& path) {
  if (!is_stream(path)) {
    const Draft trial(path);
  } else if (names_descriptor(follow_links(path))) {
    open_stream(path);
  } else if (::access(path.c_str(), W_OK) != 0) {
    reject_unwritable(path);
  }
}

bool is_abandoned(const fs::path& unfinished) {
  const Descriptor file(::open(unfinished.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  // A writer locks the file before its first byte, so an empty one may be about to be locked.
  if (::fstat(file.get(), &status) == 0 && status.st_size > 0 &&
      ::flock(file.get(), LOCK_SH | LOCK_NB) == 0)
    return true;
  std::error_code error;
  const auto written = fs::last_write_time(unfinished, error);
  return !error && fs::file_time_type::clock::now() - written > kLongestWrite;
}

}  // namespace trtdyno
