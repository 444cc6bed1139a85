#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/bytes.hpp"
#include "core/files.hpp"
#include "core/reporter.hpp"
#include "runtime/backend_log.hpp"

namespace trtdyno::runtime {

/// A timing cache or a runtime cache that other processes may use at the same time, trtexec and
/// Polygraphy among them. Like them, it locks `<path>.lock` to read and again to merge.
///
/// A cache only saves time, so trouble with it is a warning. A file that is not understood is
/// never replaced.
class CacheFile {
 public:
  /// Takes the file's bytes; false if they are foreign or cut short.
  using Accept = std::function<bool(const Bytes&)>;
  /// Returns the caller's entries merged with the file's bytes, which are empty if the file has
  /// nothing new; nothing if those are foreign or cut short.
  using Merge = std::function<std::optional<Bytes>(const Bytes&)>;

  /// `kind` is "timing cache" or "runtime cache". `log`, if given, has the reasons for a refusal.
  CacheFile(fs::path path, std::string kind, Reporter reporter, BackendLog* log = nullptr);

  /// Whether there was a cache, and `accept` took it.
  bool load(const Accept& accept);
  /// Stops using the file, saying why.
  void give_up(std::string_view reason);
  void save(const Merge& merge);

 private:
  Bytes read_if_there() const;
  /// TensorRT may log that a cache is bad, and go on with an empty one.
  bool complained() const { return log_ != nullptr && log_->has_errors(); }

  fs::path path_;
  std::string kind_;
  Reporter reporter_;
  BackendLog* log_;
  Bytes accepted_;
  bool usable_ = true;
};

}  // namespace trtdyno::runtime
