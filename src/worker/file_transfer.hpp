#pragma once

#include "core/reporter.hpp"
#include "worker/wire.hpp"

namespace trtdyno::worker {

/// Gives one request's files their paths on the worker's machine, and packs those that it lacks.
class FileTransfer {
 public:
  /// `held` are the folders that the worker's `store` has. If it `shares_files` with this process,
  /// only what is in memory is sent.
  FileTransfer(fs::path store, Names held, bool shares_files, const Reporter& reporter)
      : store_(std::move(store)),
        held_(std::move(held)),
        shares_files_(shares_files),
        reporter_(reporter.quiet()) {}

  RemoteRequest pack(Request request);
  /// Puts the caller's own paths back into a reply's text.
  void unpack(Json& json) const;
  std::string unpack(std::string text) const;

 private:
  std::string place(const Model& model);
  fs::path place(const fs::path& path);
  fs::path place_set(const fs::path& folder, std::size_t count);
  void place_sets(Request& request);
  void place_files_of(Options& options);
  /// Returns whether the folder's files have to be sent.
  bool open_folder(const std::string& key);
  fs::path rename(const fs::path& here, const fs::path& there);

  fs::path store_;
  Names held_;
  bool shares_files_;
  Reporter reporter_;
  RemoteRequest packed_;
  std::vector<std::pair<std::string, std::string>> renamed_;
};

/// The worker's side: prunes `store` and writes the files. Rejects a path that leaves it.
void store_files(const RemoteRequest& remote, const fs::path& store);

}  // namespace trtdyno::worker
