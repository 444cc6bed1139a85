#pragma once

#include <cstdlib>

#include "core/descriptor.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"

namespace trtdyno {

/// A private folder, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() {
    const std::string root = environment("TMPDIR");
    std::string name = (root.empty() ? "/tmp" : root) + "/trtdyno-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr)
      fail("cannot make a temporary folder ({}); set TMPDIR", last_system_error());
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace trtdyno
