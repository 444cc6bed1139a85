#pragma once

#include <array>
#include <cstdint>

#include "core/bytes.hpp"
#include "core/files.hpp"

namespace trtdyno {

/// A regular file as it was when this was made. Every read gives those bytes, or rejects a file
/// that has changed since. Nothing is mapped, since a mapping follows a file that is rewritten.
class StampedFile {
 public:
  /// Rejects a file that cannot be examined.
  explicit StampedFile(fs::path path);

  const fs::path& path() const { return path_; }
  const fs::path& absolute_path() const { return absolute_; }
  std::size_t size() const { return static_cast<std::size_t>(stamp_.front()); }
  bool unchanged() const;
  void require_unchanged() const;

  /// A copy, which is aligned to a page if it is large.
  Bytes read(std::size_t offset, std::size_t length) const;
  Bytes read() const { return read(0, size()); }
  void read_in_pieces(const ByteSink& sink) const;

 private:
  /// The size, the device, the inode, and the times of the last write and the last change.
  using Stamp = std::array<std::int64_t, 5>;

  static std::optional<Stamp> stamp_of(const fs::path& path);
  void read_into(std::span<std::byte> target, std::size_t offset) const;

  fs::path path_;
  /// The process may change its folder.
  fs::path absolute_;
  Stamp stamp_{};
};

}  // namespace trtdyno
