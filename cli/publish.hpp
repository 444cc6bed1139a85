#pragma once

#include <vector>

#include "command.hpp"
#include "core/reporter.hpp"
#include "report/collection.hpp"

namespace trtdyno::cli {

/// The tables, the page and the trace that the settings ask for.
std::vector<Rendering> render(const Settings& settings, const report::Collection& all);

/// Writes the report in every format that was asked for. `own` has what the command itself had to
/// say.
void publish_report(const Call& call, Report report,
                    const std::vector<result::GateCheck>& gate = {}, const Reporter& own = {});

/// Writes the document and the page, with the command line that the library does not know.
void save_with_command(const Call& call, const Report& report, const fs::path& json,
                       const fs::path& html);

/// Keeps a sweep's results so far in the --json file, in case the process is killed.
class ProgressFile {
 public:
  explicit ProgressFile(const Call& call) : call_(call) {}

  /// Each write holds all of the results, so it is skipped while writing has taken more than a
  /// small share of the time. A kill then loses little, and the cost grows in step with the sweep.
  void save(const std::function<Report()>& so_far);

 private:
  const Call& call_;
  Nanos start_ = now();
  Nanos spent_{};
};

}  // namespace trtdyno::cli
