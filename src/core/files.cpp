#include "core/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/descriptor.hpp"
#include "core/fail.hpp"
#include "core/memory.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "core/units.hpp"

namespace trtdyno {
namespace {

[[noreturn]] void reject_unreadable(const fs::path& path) {
  const std::string cause = last_system_error();
  reject("cannot read {}: {}", quote(path.string()), cause);
}

Descriptor open_to_read(const fs::path& path) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) reject_unreadable(path);
  return file;
}

Bytes read_to_end(const Descriptor& file, const fs::path& path, std::size_t most = SIZE_MAX) {
  const auto check_size = [&](std::size_t size) {
    if (size > most)
      reject("{} is past the limit of {} for text; give a smaller file", quote(path.string()),
             format_bytes(most));
  };
  if (struct stat status{}; ::fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode))
    check_size(static_cast<std::size_t>(status.st_size));
  std::string content;
  std::array<char, 65536> chunk{};
  while (true) {
    const ssize_t count = ::read(file.get(), chunk.data(), chunk.size());
    if (count == 0) return Bytes::own(std::move(content));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) reject_unreadable(path);
    check_size(content.size() + static_cast<std::size_t>(count));
    if (content.size() + chunk.size() > content.capacity()) {
      require_memory(2 * content.capacity(), [&] { return quote(path.string()); });
    }
    content.append(chunk.data(), static_cast<std::size_t>(count));
  }
}

}  // namespace

Bytes map_file(const fs::path& path) {
  const Descriptor file = open_to_read(path);
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) reject_unreadable(path);
  if (!S_ISREG(status.st_mode) || status.st_size == 0) return read_to_end(file, path);
  const auto size = static_cast<std::size_t>(status.st_size);
  void* const address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED && errno == ENOMEM) {
    fail("out of memory: cannot map {}; raise the limit on address space", quote(path.string()));
  }
  if (address == MAP_FAILED) return read_to_end(file, path);
  const std::shared_ptr<void> mapping(address, [size](void* start) { ::munmap(start, size); });
  return {ByteView(static_cast<const std::byte*>(address), size), mapping};
}

Bytes read_file(const fs::path& path) { return read_to_end(open_to_read(path), path); }

Bytes read_text_bytes(const fs::path& path) {
  return read_to_end(open_to_read(path), path, std::size_t{1} << 30U);
}

std::optional<std::string> read_system_file(const fs::path& path) {
  try {
    return std::string(trim(read_file(path).text()));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::vector<fs::path> list_folder(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    entries.push_back(it->path());
  }
  std::ranges::sort(entries);
  return entries;
}

bool path_exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code error;
  if (fs::equivalent(a, b, error)) return true;
  const auto resolve = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, error), error);
  };
  const fs::path resolved = resolve(a);
  return !resolved.empty() && resolved == resolve(b);
}

fs::path cache_folder() {
  const std::string xdg = environment("XDG_CACHE_HOME");
  if (xdg.starts_with('/')) return fs::path(xdg) / "trtdyno";
  const std::string home = environment("HOME");
  return home.empty() ? fs::path() : fs::path(home) / ".cache" / "trtdyno";
}

std::string environment(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void make_cache_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error)
    fs::permissions(folder, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove,
                    error);
  if (error)
    reject("cannot create {}: {}; set XDG_CACHE_HOME", quote(folder.string()), error.message());
}

}  // namespace trtdyno
