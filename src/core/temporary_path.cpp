#include "core/temporary_path.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "core/descriptor.hpp"

namespace trtdyno {

/// A signal handler walks these, so they take no lock, and are used again but never freed.
struct TemporaryPath::Entry {
  /// The process that made the path, or 0 while the entry is free.
  std::atomic<pid_t> owner;
  std::atomic<const char*> path = nullptr;
  Entry* next = nullptr;
};

namespace {

/// Another thread may still be adding files to a folder.
constexpr int kRemovalAttempts = 3;

std::atomic<TemporaryPath::Entry*> first_temporary = nullptr;
/// While it is above 0, no path's text may be freed.
std::atomic<int> removals_under_way = 0;

/// std::filesystem and readdir() allocate, which a signal handler must not.
void remove_tree(int parent, const char* name) noexcept {
  if (::unlinkat(parent, name, 0) == 0 || errno == ENOENT) return;
  for (int attempt = 0; attempt < kRemovalAttempts; ++attempt) {
    const Descriptor folder(::openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    alignas(dirent64) std::array<char, 1024> listing;
    for (ssize_t size = 0; (size = ::getdents64(folder.get(), &listing, sizeof listing)) > 0;) {
      for (const char* at = listing.data(); at < listing.data() + size;) {
        const auto* const entry = reinterpret_cast<const dirent64*>(at);
        const std::string_view child = entry->d_name;
        if (child != "." && child != "..") remove_tree(folder.get(), entry->d_name);
        at += entry->d_reclen;
      }
    }
    if (::unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno != ENOTEMPTY) return;
  }
}

bool is_handled_by(int number, void (*handler)(int)) {
  struct sigaction current{};
  return ::sigaction(number, nullptr, &current) == 0 && current.sa_handler == handler;
}

void remove_and_end(int number) {
  // A later handler may call the one that it replaced, and then expects to live.
  if (!is_handled_by(number, remove_and_end)) return;
  remove_temporary_paths();
  std::ignore = std::signal(number, SIG_DFL);
  std::ignore = std::raise(number);
}

void remove_when_the_process_ends() {
  [[maybe_unused]] static const int at_exit = std::atexit(remove_temporary_paths);
  // These signals do not end a container's first process.
  if (::getpid() == 1) return;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (is_handled_by(number, SIG_DFL)) std::ignore = std::signal(number, remove_and_end);
  }
}

TemporaryPath::Entry* claim_entry() {
  const pid_t self = ::getpid();
  for (TemporaryPath::Entry* entry = first_temporary; entry != nullptr; entry = entry->next) {
    if (pid_t nobody = 0; entry->owner.compare_exchange_strong(nobody, self)) return entry;
  }
  auto* const entry = new TemporaryPath::Entry{.owner = self, .next = first_temporary};
  while (!first_temporary.compare_exchange_weak(entry->next, entry)) {
  }
  return entry;
}

}  // namespace

TemporaryPath::TemporaryPath(const fs::path& path)
    : path_(fs::absolute(path)), entry_(claim_entry()) {
  entry_->path = path_.c_str();
  remove_when_the_process_ends();
}

TemporaryPath::~TemporaryPath() {
  if (entry_->owner == ::getpid()) remove_tree(AT_FDCWD, path_.c_str());
  entry_->path = nullptr;
  entry_->owner = 0;
  while (removals_under_way > 0) std::this_thread::yield();
}

void remove_temporary_paths() noexcept {
  ++removals_under_way;
  for (const TemporaryPath::Entry* entry = first_temporary; entry != nullptr; entry = entry->next) {
    const char* const path = entry->owner == ::getpid() ? entry->path.load() : nullptr;
    if (path != nullptr) remove_tree(AT_FDCWD, path);
  }
  --removals_under_way;
}

}  // namespace trtdyno
