#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "trtdyno/result/task.hpp"

namespace trtdyno::result {

/// How a key of TaskResult::values is shown and budgeted.
struct MetricTraits {
  std::string_view name;
  std::string_view label;
  /// From its value to what is shown, which is what a budget is in.
  double scale = 100;
  std::string_view unit = "points";
  /// Tuning::metric, for those that a task goes by.
  std::string_view budget;
};

/// A key that is not known is shown as it is.
MetricTraits metric_named(std::string_view name);
/// Nothing for a budget that is on no task's metric.
std::optional<MetricTraits> metric_of_budget(std::string_view budget);

/// The interval of what the candidate loses, in the budget's terms.
std::optional<Interval> drop_interval(const TaskComparison& comparison);
double drop_of(const std::string& metric, double difference);

/// Whether all of a loss's interval lies within the budget. Resampling few samples cannot show
/// what is rare, so those vouch for nothing. Top-1's interval allows for that by itself.
bool vouches(const Interval& loss, double budget, const TaskResult& task);

}  // namespace trtdyno::result
