#include "runtime/cache_file.hpp"

#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "core/file_lock.hpp"

namespace trtdyno::runtime {
namespace {

constexpr std::string_view kForeign = "it is cut short, or from another GPU or version";

fs::path lock_path(const fs::path& cache) { return cache.string() + ".lock"; }

}  // namespace

CacheFile::CacheFile(fs::path path, std::string kind, Reporter reporter, BackendLog* log)
    : path_(std::move(path)), kind_(std::move(kind)), reporter_(std::move(reporter)), log_(log) {}

Bytes CacheFile::read_if_there() const { return path_exists(path_) ? read_file(path_) : Bytes(); }

bool CacheFile::load(const Accept& accept) {
  if (!path_exists(path_)) return false;
  std::optional<FileLock> lock;
  Bytes content;
  try {
    // Where no lock file can be made, nobody like us is writing either.
    if (::access(fs::absolute(path_).parent_path().c_str(), W_OK) == 0)
      lock.emplace(lock_path(path_), reporter_);
    content = read_if_there();
  } catch (const InputError& error) {
    give_up(error.what());
    return false;
  }
  lock.reset();
  if (content.empty()) {
    reporter_.warn("cache-empty", "the {cache} {path:?} is empty; starting a new one",
                   fmt::arg("cache", kind_), fmt::arg("path", path_.string()));
    return false;
  }
  if (!accept(content) || complained()) give_up(kForeign);
  accepted_ = std::move(content);
  return usable_;
}

void CacheFile::give_up(std::string_view reason) {
  usable_ = false;
  reporter_.warn(
      "cache-unusable",
      "leaving the {cache} {path:?} as it is, and going on without it: {cause}. Name another "
      "file, or delete this one{0}",
      log_ != nullptr ? log_->take_errors() : "", fmt::arg("cache", kind_),
      fmt::arg("path", path_.string()), fmt::arg("cause", std::string(reason)));
}

void CacheFile::save(const Merge& merge) {
  if (!usable_) return;
  try {
    const FileLock lock(lock_path(path_), reporter_);
    const Bytes current = read_if_there();
    if (log_ != nullptr) log_->take_errors();
    const std::optional<Bytes> merged =
        merge(current.text() == accepted_.text() ? Bytes() : current);
    if (merged && !complained()) {
      write_atomically(path_, {merged->view()});
    } else {
      give_up(kForeign);
    }
  } catch (const InputError& error) {
    reporter_.warn("cache-not-saved", "the {cache} was not saved: {cause}",
                   fmt::arg("cache", kind_), fmt::arg("cause", error.what()));
  }
}

}  // namespace trtdyno::runtime
