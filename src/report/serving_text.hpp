#pragma once

#include "report/table.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::report {

/// The rows for a result's generation, capacity, cost and serving, as far as it has them.
void add_serving(Table& table, const Result& result);

}  // namespace trtdyno::report
