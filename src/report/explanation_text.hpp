#pragma once

#include <vector>

#include "report/table.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::report {

/// The sum of its layers' milliseconds.
double total_of(const Explanation& explanation);
/// The slowest layers, with their work.
Table explained_layers_table(const Explanation& explanation);
/// The limits, and how much of the time is accounted for.
std::string describe_explanation(const Explanation& explanation);
/// Each as a sentence, the largest first.
Names describe_findings(const Result& result);
Table time_differences_table(const Report& report);
/// All of a result's, as the command prints it.
std::string explanation_text(const Result& result);

}  // namespace trtdyno::report
