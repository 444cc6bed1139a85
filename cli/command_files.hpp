#pragma once

#include <exception>
#include <map>
#include <variant>

#include "jobs.hpp"
#include "model_line.hpp"
#include "runtime/file_uses.hpp"

namespace trtdyno::cli {

/// Works out every file that a command line reads and writes, before any is opened to write. That
/// takes reading its suite and its models, which it keeps for the command.
class CommandFiles {
 public:
  /// Rejects outputs that FileUses::check() does.
  CommandFiles(const Invocation& invocation, const Settings& settings);

  /// Throws what kept the models' own options from being read. Some inputs are then unknown, so
  /// nothing may be replaced.
  void require_complete() const;

  /// For a command that takes several models.
  const std::vector<JobSpec>& jobs() const { return jobs_; }
  /// Rejects a file that is no model.
  Model model(const fs::path& path) const;

 private:
  void add_operands(const Invocation& invocation, const Settings& settings);
  void add_reference(const ModelLine& line);
  void add_model(const fs::path& path, bool keep);

  runtime::FileUses uses_;
  std::vector<JobSpec> jobs_;
  std::map<fs::path, std::variant<std::monostate, Model, std::exception_ptr>> models_;
  std::exception_ptr obstacle_;
};

}  // namespace trtdyno::cli
