#pragma once

#include "core/files.hpp"
#include "core/reporter.hpp"

namespace trtdyno::data {

/// A gzipped tar file that holds one folder.
struct Archive {
  std::string url;
  std::string sha256;
  std::uint64_t bytes = 0;
  std::string folder;
};

/// The archive's folder under `parent`. If it is not there yet, downloads, verifies and unpacks it.
/// The folder appears whole or not at all, and callers take turns.
fs::path fetch_once(const Archive& archive, const fs::path& parent, const Reporter& reporter);

}  // namespace trtdyno::data
