#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/reporter.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::prepare {

/// Built engines, by a key that covers all they were built from.
///
/// An entry is one file, which appears by a rename and holds its own key and hash. So neither a
/// kill, another process nor a copy can leave a wrong engine to be found.
class EngineCache {
 public:
  struct Entry {
    std::string key;
    std::uint64_t bytes = 0;
    fs::file_time_type last_used;
    std::optional<runtime::Manifest> manifest;  ///< Absent if the entry cannot be read.
  };

  /// Under XDG_CACHE_HOME, and limited by TRTDYNO_CACHE_LIMIT.
  static EngineCache standard();
  EngineCache(fs::path folder, std::uint64_t limit) : folder_(std::move(folder)), limit_(limit) {}

  const fs::path& folder() const { return folder_; }
  std::uint64_t limit() const { return limit_; }

  /// `source_hash` is that of the model which the engine must have been built from.
  std::optional<Model> find(const std::string& key, const std::string& source_hash) const;
  /// `plan` has a manifest. Trouble is only a warning, since the engine itself is not lost.
  void store(const std::string& key, const Model& plan, const Reporter& reporter) const;

  /// The most recently used first.
  std::vector<Entry> list() const;
  /// The size of the files that are being written, or whose writers were killed.
  std::uint64_t unfinished_bytes() const;
  /// Removes what killed writers left, and then the least recently used entries until the rest fit
  /// in `limit`. Returns those entries.
  std::vector<Entry> prune(std::uint64_t limit) const;

 private:
  fs::path path_of(const std::string& key) const { return folder_ / (key + ".engine"); }
  std::vector<Entry> scan() const;

  fs::path folder_;
  std::uint64_t limit_;
};

}  // namespace trtdyno::prepare
