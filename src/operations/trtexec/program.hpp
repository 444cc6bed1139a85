#pragma once

#include "core/files.hpp"
#include "core/reporter.hpp"
#include "operations/trtexec/flags.hpp"
#include "trtdyno/result/identity.hpp"

namespace trtdyno::trtexec {

/// An installed trtexec.
class Program {
 public:
  /// Asks for its version. An empty `path` looks on PATH.
  Program(const fs::path& path, Reporter reporter);

  const Release& release() const { return release_; }
  BackendIdentity identity() const;

  /// Throws BackendError, with the errors that it printed, if it fails.
  void run(const Names& flags);
  /// What follows `mark` in the first line of the last run that has it.
  std::optional<std::string> after(std::string_view mark) const;

 private:
  int call(const Names& flags);

  std::string path_;
  Reporter reporter_;
  Release release_;
  Names lines_;
};

}  // namespace trtdyno::trtexec
