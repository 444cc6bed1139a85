#pragma once

#include <string>
#include <vector>

#include "core/reporter.hpp"
#include "power/source.hpp"

namespace trtdyno::power {

/// What `trtdyno power` shows.
struct Survey {
  std::string source;
  Rule rule;
  std::vector<Reading> readings;
};

/// Reads a saved tegrastats log. `rails` are from --rails. Rejects a file with no report.
Survey survey_log(const fs::path& path, const Names& rails, const Reporter& reporter);

/// Reads `source` for `duration`, or until cancelled, and at least once.
Survey survey_sensor(Source& source, Nanos duration, const Reporter& reporter);

}  // namespace trtdyno::power
