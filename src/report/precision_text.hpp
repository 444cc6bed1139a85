#pragma once

#include "core/reporter.hpp"
#include "report/table.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::report {

/// Adds how the precision was reached, and what came of it, to a result's summary.
void add_precision(Table& summary, const Precision& precision);

/// The nodes that stayed in a wider type, a row for each kind of reason.
Table kept_table(const std::vector<KeptNode>& kept);

/// One for each INT8 result that is slower than the same model's FP16.
void warn_of_slow_int8(const std::vector<Result>& results, const Reporter& reporter);

}  // namespace trtdyno::report
