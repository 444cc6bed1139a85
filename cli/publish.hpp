#pragma once

#include <vector>

#include "command.hpp"
#include "report/collection.hpp"

namespace trtdyno::cli {

/// The tables, the page and the trace that the settings ask for.
std::vector<Rendering> render(const Settings& settings, const report::Collection& all);

/// Writes the report in every format that was asked for. `warnings` are beside its results' own.
void publish_report(const Call& call, const Report& report,
                    const std::vector<result::GateCheck>& gate = {}, Names warnings = {});

/// Writes the document and the page, with the command line that the library does not know.
void save_with_command(const Call& call, const Report& report, const fs::path& json,
                       const fs::path& html);

/// Keeps the results so far in the --json file, in case the process is killed.
void save_progress(const Call& call, const Report& report);

}  // namespace trtdyno::cli
