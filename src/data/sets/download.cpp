#include "data/sets/download.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <array>
#include <fstream>

#include "core/atomic_file.hpp"
#include "core/descriptor.hpp"
#include "core/fail.hpp"
#include "core/file_lock.hpp"
#include "core/owned.hpp"
#include "core/temporary_path.hpp"
#include "core/units.hpp"
#include "data/sets/transfer.hpp"

namespace trtdyno::data {
namespace {

constexpr const char* kFetchByHand = "try again, or fetch it yourself and give its folder";

[[noreturn]] void reject_no_room(const fs::path& draft, std::string_view cause) {
  reject("cannot write into {} ({}); make room there, or set XDG_CACHE_HOME",
         quote(draft.parent_path().string()), printable(cause));
}

void download(const Archive& archive, const fs::path& file, const Reporter& reporter) {
  reporter.note("downloading", "downloading {0} ({1}), once", printable(archive.url),
                format_bytes(archive.bytes), fmt::arg("url", archive.url),
                fmt::arg("bytes", archive.bytes));
  std::ofstream stream(file, std::ios::binary);
  const auto receive = [&](std::string_view piece) {
    if (!(stream << piece << std::flush)) reject_no_room(file.parent_path(), last_system_error());
  };
  std::optional<std::string> failure;
  try {
    failure = transfer(archive.url, archive.bytes, receive, reporter);
  } catch (const BackendError& error) {
    failure = fmt::format("it needs libcurl, which comes with curl: {}", error.what());
  }
  if (failure)
    reject("cannot download {} ({}); {}", printable(archive.url), printable(*failure),
           kFetchByHand);
}

std::string sha256_of(const Bytes& bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.view().data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

void unpack(const Bytes& packed, const fs::path& draft, const Reporter& reporter) {
  const Owned<::archive, archive_read_free> reader(archive_read_new());
  const auto check = [&](int status) {
    if (status >= ARCHIVE_WARN) return status;
    const char* const cause = archive_error_string(reader.get());
    reject_no_room(draft, cause != nullptr ? cause : "no reason given");
  };
  check(archive_read_support_filter_gzip(reader.get()));
  check(archive_read_support_format_tar(reader.get()));
  check(archive_read_open_memory(reader.get(), packed.view().data(), packed.size()));
  // The check for links and for ".." looks at the whole path, so the draft's own must have none.
  const std::string root = fs::canonical(draft).string() + "/";
  archive_entry* entry = nullptr;
  while (check(archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF) {
    reporter.throw_if_cancelled();
    archive_entry_copy_pathname(entry, (root + archive_entry_pathname(entry)).c_str());
    if (const char* const original = archive_entry_hardlink(entry))
      archive_entry_copy_hardlink(entry, (root + original).c_str());
    // A file that could not be written whole is only a warning to the library.
    if (archive_read_extract(reader.get(), entry,
                             ARCHIVE_EXTRACT_SECURE_NODOTDOT | ARCHIVE_EXTRACT_SECURE_SYMLINKS) !=
        ARCHIVE_OK)
      check(ARCHIVE_FATAL);
  }
}

void fetch_into(const Archive& archive, const fs::path& draft, const Reporter& reporter) {
  download(archive, draft / "archive.tgz", reporter);
  const Bytes packed = map_file(draft / "archive.tgz");
  reporter.progress({"verifying"});
  if (sha256_of(packed) != archive.sha256)
    reject("{} is not the file that was expected, whose SHA-256 is {}; {}", printable(archive.url),
           archive.sha256, kFetchByHand);
  reporter.progress({"unpacking"});
  unpack(packed, draft, reporter);
  std::error_code error;
  fs::rename(draft / archive.folder, draft.parent_path() / archive.folder, error);
  if (error) reject("cannot keep {}: {}", quote(archive.folder), error.message());
}

}  // namespace

fs::path fetch_once(const Archive& archive, const fs::path& parent, const Reporter& reporter) {
  const fs::path folder = parent / archive.folder;
  if (is_folder(folder)) return folder;
  std::error_code error;
  make_cache_folder(parent);
  const FileLock lock(folder.string() + ".lock", reporter);
  if (is_folder(folder)) return folder;

  const fs::path draft = folder.string() + std::string(kUnfinishedSuffix);
  fs::remove_all(draft, error);
  const TemporaryPath removed_at_the_end(draft);
  fs::create_directory(draft, error);
  fetch_into(archive, draft, reporter);
  return folder;
}

}  // namespace trtdyno::data
