// Tasks' figures, in the terms that budgets are in.
#pragma once

#include "report/table.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::report {

/// Rounded outwards. Empty if there is none.
std::string interval_text(const std::string& metric, const std::optional<Interval>& ends,
                          bool with_sign);

/// "31.85%" and "27.10 to 36.60".
Names task_cells(const TaskResult& task);

/// Of a classifier, only what its `accuracy` does not say.
void add_task(Table& summary, const Result& result);

Table class_scores_table(const TaskResult& task);

/// The comparisons that the table of top-1 does not hold, and then the gate.
std::vector<Table> task_tables(const Report& report);

}  // namespace trtdyno::report
