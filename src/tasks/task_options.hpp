#pragma once

#include "core/text.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::tasks {

/// By their command-line names.
Names task_options_given(const TaskOptions& options);

/// Rejects the options that this task has no use for. "custom" stands for a user's metric, and
/// "predictions" for a file of COCO results.
void check_task_options(const std::string& task, const Options& options);

}  // namespace trtdyno::tasks
