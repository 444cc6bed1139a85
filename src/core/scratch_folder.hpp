#pragma once

#include <cstdlib>

#include "core/descriptor.hpp"
#include "core/fail.hpp"
#include "core/temporary_path.hpp"

namespace trtdyno {

/// A new private folder, which is a TemporaryPath.
class ScratchFolder {
 public:
  /// Inside `parent`, or else TMPDIR.
  explicit ScratchFolder(const fs::path& parent) : path_(make_in(parent)) {}
  ScratchFolder() : ScratchFolder(fs::path()) {}

  const fs::path& path() const { return path_.get(); }

 private:
  static fs::path make_in(const fs::path& parent);

  TemporaryPath path_;
};

}  // namespace trtdyno
