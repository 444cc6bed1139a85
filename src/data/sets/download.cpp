#include "data/sets/download.hpp"

#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "core/file_lock.hpp"
#include "core/owned.hpp"
#include "core/process.hpp"
#include "core/units.hpp"

namespace trtdyno::data {
namespace {

using namespace std::chrono_literals;

/// Returns what the program printed, and its status.
std::pair<std::string, int> run(const Names& command, const Reporter& reporter,
                                const std::function<Progress()>& progress) {
  ChildProcess child(command);
  std::string output;
  while (!child.output_ended()) {
    reporter.throw_if_cancelled();
    reporter.progress(progress());
    output += child.read_line(100ms).value_or("");
  }
  return {output, child.wait()};
}

void download(const Archive& archive, const fs::path& file, const Reporter& reporter) {
  reporter.note("downloading", "downloading {0} ({1}), once", printable(archive.url), format_bytes(archive.bytes), fmt::arg("url", archive.url), fmt::arg("bytes", archive.bytes));
  const auto progress = [&] {
    std::error_code absent;
    const auto size = static_cast<double>(fs::file_size(file, absent));
    return Progress{.stage = "downloading",
                    .fraction = absent ? 0 : size / static_cast<double>(archive.bytes)};
  };
  const auto [cause, status] =
      run({"curl", "--fail", "--location", "--silent", "--show-error", "--stderr", "-",
           "--connect-timeout", "30", "--speed-time", "60", "--max-filesize",
           std::to_string(archive.bytes), "--output", file, "--url", archive.url},
          reporter, progress);
  if (status != 0)
    reject("cannot download {} ({}); try again, or fetch it yourself and give its folder",
           printable(archive.url), printable(cause));
  const std::string sum =
      run({"sha256sum", "--", file}, reporter, [] { return Progress{"verifying"}; }).first;
  if (!contains(sum, archive.sha256))
    reject(
        "{} is not the file that was expected, whose SHA-256 is {}; try again, or fetch it "
        "yourself and give its folder",
        printable(archive.url), archive.sha256);
}

void fetch_into(const Archive& archive, const fs::path& draft, const Reporter& reporter) {
  const fs::path file = draft / "archive.tgz";
  download(archive, file, reporter);
  const Names unpack{"tar",    "--extract", "--gzip",      "--no-same-owner",
                     "--file", file,        "--directory", draft};
  std::error_code error;
  if (run(unpack, reporter, [] { return Progress{"unpacking"}; }).second != 0)
    reject("cannot unpack into {}; make room there, or set XDG_CACHE_HOME",
           quote(draft.parent_path().string()));
  fs::rename(draft / archive.folder, draft.parent_path() / archive.folder, error);
  if (error) reject("cannot keep {}: {}", quote(archive.folder), error.message());
}

void remove_folder(const fs::path* folder) {
  std::error_code ignored;
  fs::remove_all(*folder, ignored);
}

}  // namespace

fs::path fetch_once(const Archive& archive, const fs::path& parent, const Reporter& reporter) {
  const fs::path folder = parent / archive.folder;
  if (is_folder(folder)) return folder;
  std::error_code error;
  fs::create_directories(parent, error);
  if (error)
    reject("cannot create {}: {}; set XDG_CACHE_HOME", quote(parent.string()), error.message());
  const FileLock lock(folder.string() + ".lock", reporter);
  if (is_folder(folder)) return folder;

  const fs::path draft = folder.string() + std::string(kUnfinishedSuffix);
  remove_folder(&draft);
  const Owned<const fs::path, remove_folder> removed_at_the_end(&draft);
  fs::create_directory(draft, error);
  fetch_into(archive, draft, reporter);
  return folder;
}

}  // namespace trtdyno::data
