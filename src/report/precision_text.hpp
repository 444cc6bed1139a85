#pragma once

#include "core/reporter.hpp"
#include "report/table.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::report {

/// Adds how the precision was reached, and what came of it, to a result's summary.
void add_precision(Table& summary, const Precision& precision);

/// The nodes that stayed in a wider type, a row for each kind of reason.
Table kept_table(const std::vector<KeptNode>& kept);

/// Of a limit that none meets, and of INT8 that is slower than its FP16 twin.
void warn_of_results(const std::vector<Result>& results, const Reporter& reporter);

/// "norms 25, symmetric-qdq 3 (not exact)".
std::string describe_rewrites(const std::vector<Rewrite>& rewrites);

}  // namespace trtdyno::report
