#include "core/stamped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "core/descriptor.hpp"
#include "core/fail.hpp"
#include "core/memory.hpp"
#include "core/text.hpp"

namespace trtdyno {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{1} << 20U;
constexpr std::size_t kHugePageBytes = std::size_t{2} << 20U;

/// Faults on small pages would take longer than the reading.
std::shared_ptr<void> allocate_for_reading(std::size_t size) {
  const std::align_val_t alignment{size < kHugePageBytes ? 256 : kHugePageBytes};
  void* const memory = ::operator new(size, alignment);
  if (size >= kHugePageBytes) ::madvise(memory, size, MADV_HUGEPAGE);
  return {memory, [alignment](void* start) { ::operator delete(start, alignment); }};
}

}  // namespace

StampedFile::StampedFile(fs::path path) : path_(std::move(path)), absolute_(fs::absolute(path_)) {
  const std::optional<Stamp> stamp = stamp_of(absolute_);
  if (!stamp) reject("cannot read {}: {}", quote(path_.string()), last_system_error());
  stamp_ = *stamp;
}

std::optional<StampedFile::Stamp> StampedFile::stamp_of(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  const auto nanos = [](const timespec& time) {
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
  };
  return Stamp{status.st_size, static_cast<std::int64_t>(status.st_dev),
               static_cast<std::int64_t>(status.st_ino), nanos(status.st_mtim),
               nanos(status.st_ctim)};
}

bool StampedFile::unchanged() const { return stamp_of(absolute_) == stamp_; }

void StampedFile::require_unchanged() const {
  if (!unchanged())
    reject("{} has changed since the model was opened; start again once it is written",
           quote(path_.string()));
}

void StampedFile::read_into(std::span<std::byte> target, std::size_t offset) const {
  const Descriptor file(::open(absolute_.c_str(), O_RDONLY | O_CLOEXEC));
  while (file && !target.empty()) {
    const ssize_t count =
        ::pread(file.get(), target.data(), target.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    target = target.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::size_t>(count);
  }
  const std::string cause = last_system_error();
  require_unchanged();
  if (!file || !target.empty()) reject("cannot read {}: {}", quote(path_.string()), cause);
}

Bytes StampedFile::read(std::size_t offset, std::size_t length) const {
  require_memory(length, [&] { return quote(path_.string()); });
  const std::shared_ptr<void> memory = allocate_for_reading(length);
  const std::span target(static_cast<std::byte*>(memory.get()), length);
  read_into(target, offset);
  return {target, memory};
}

void StampedFile::read_in_pieces(const ByteSink& sink) const {
  std::vector<std::byte> buffer(std::min(kPieceBytes, size()));
  for (std::size_t offset = 0; offset < size(); offset += kPieceBytes) {
    const std::span piece = std::span(buffer).first(std::min(kPieceBytes, size() - offset));
    read_into(piece, offset);
    sink(piece);
  }
}

}  // namespace trtdyno
