#pragma once

#include "core/json.hpp"
#include "trtdyno/result/accuracy.hpp"
#include "trtdyno/result/check.hpp"
#include "trtdyno/result/preprocessing.hpp"
#include "trtdyno/result/task.hpp"

namespace trtdyno::result {

/// [lo, hi], or null.
Json encode(const std::optional<Interval>& interval);

Json encode(const Preprocessing& how);
Json encode(const Accuracy& accuracy);
/// Neither holds what is only for a file of its own: the predictions, and the user's pictures.
Json encode(const TaskResult& task);
Json encode(const TaskComparison& comparison);
Json encode(const AccuracyComparison& comparison);
Json encode(const OutputCheck& check);

}  // namespace trtdyno::result
