#pragma once

#include "report/table.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::report {

/// Adds a result's preprocessing, accuracy and verdict to its summary.
void add_accuracy(Table& summary, const Result& result);

/// "69.33%, 95% interval 63.90 to 74.28" as two cells.
Names rate_cells(std::size_t correct, std::size_t count, const Interval& interval);

Table classes_table(const std::vector<ClassAccuracy>& classes);
Table differences_table(const std::vector<Difference>& differences);
Table accuracy_comparisons_table(const std::vector<AccuracyComparison>& comparisons);

/// A task's own or, for classifiers, CSV with a row for each model and sample.
std::string predictions_of(const Report& report);

/// The verdict, and its summary.
std::string describe_verdict(const OutputCheck& check);

}  // namespace trtdyno::report
