#pragma once

#include <string>
#include <vector>

#include "command.hpp"

namespace trtdyno::cli {

/// One model with one value for each option, not yet opened.
struct JobSpec {
  fs::path path;
  Settings settings;
  /// The file's name, then "@" and the options that set it apart.
  std::string name;
  std::string id;
};

/// Rejects options for measuring that contradict each other.
void check_measuring(const Settings& settings);

/// From the operands and the suite, with every list swept. Rejects any option that cannot be read.
std::vector<JobSpec> expand_jobs(const Invocation& invocation, const Settings& settings);

/// Rejects what is known to fail without starting a backend.
Job open_job(const Call& call, const JobSpec& spec);
std::vector<Job> open_jobs(const Call& call, const std::vector<JobSpec>& specs);

}  // namespace trtdyno::cli
