#pragma once

#include "core/json.hpp"
#include "trtdyno/result/accuracy.hpp"
#include "trtdyno/result/check.hpp"
#include "trtdyno/result/preprocessing.hpp"

namespace trtdyno::result {

/// [lo, hi], or null.
Json encode(const std::optional<Interval>& interval);

Json encode(const Preprocessing& how);
Json encode(const Accuracy& accuracy);
Json encode(const AccuracyComparison& comparison);
Json encode(const OutputCheck& check);

}  // namespace trtdyno::result
