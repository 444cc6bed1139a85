#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/result/interval.hpp"

namespace trtdyno {

struct SkippedSample {
  std::string name;
  std::string reason;
};

struct ClassAccuracy {
  std::int64_t index = 0;
  std::string name;
  std::size_t count = 0;
  std::size_t top1_correct = 0;
  std::size_t top5_correct = 0;
  Interval top1_interval;
};

struct Prediction {
  std::string name;
  std::int64_t label = 0;
  /// The label's place among the scores, from 1. Absent if a score is NaN or has overflowed.
  std::optional<std::int64_t> rank;
  std::vector<std::int64_t> top5;
  std::vector<double> top5_scores;
};

/// Rates run from 0 to 1.
struct Accuracy {
  std::size_t count = 0;
  std::size_t top1_correct = 0;
  std::size_t top5_correct = 0;
  Interval top1_interval;
  Interval top5_interval;
  std::string data;
  std::string labels;  ///< Where the labels came from.
  int label_offset = 0;
  std::int64_t classes = 0;
  std::vector<SkippedSample> skipped;  ///< They are not in `count`.
  std::vector<ClassAccuracy> per_class;
  std::vector<Prediction> predictions;
};

/// Two models on the same samples. A difference is the candidate's rate less the baseline's.
struct AccuracyComparison {
  std::string baseline;
  std::string candidate;
  double top1_difference = 0;
  Interval top1_difference_interval;
  double top5_difference = 0;
  Interval top5_difference_interval;
  std::size_t top1_gained = 0;  ///< The samples that only the candidate gets right.
  std::size_t top1_lost = 0;
  double top1_agreement = 0;  ///< How often they predict the same class.
};

}  // namespace trtdyno
