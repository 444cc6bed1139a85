#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/options/task.hpp"
#include "trtdyno/result/accuracy.hpp"
#include "trtdyno/result/interval.hpp"

namespace trtdyno {

struct ClassScore {
  std::int64_t index = 0;  ///< A category's id, or the class's index.
  std::string name;
  std::size_t count = 0;  ///< Its objects or pixels in the labels.
  double value = 0;
};

/// A model's score on its task. Rates run from 0 to 1.
struct TaskResult {
  std::string name;
  /// The key in `values` that budgets and comparisons go by.
  std::string metric;
  double value = 0;
  /// Absent where the samples are too few for one.
  std::optional<Interval> interval;
  std::size_t count = 0;
  std::map<std::string, double> values;
  std::string data;
  std::string labels;
  /// How outputs became answers.
  std::string method;
  /// Tells whether two results are of the same samples.
  std::string samples_hash;
  std::vector<SkippedSample> skipped;  ///< They are not in `count`.
  std::vector<ClassScore> per_class;
  /// A detector's mean precision at a recall of 0, 0.01 and so on to 1, by the name of its AP.
  std::map<std::string, std::vector<double>> precision;
  /// What `--predictions` writes, on request. No JSON document holds it.
  std::string predictions;
};

struct NamedBox {
  std::vector<double> box;  ///< x, y, width and height.
  std::string name;
  double score = 0;
};

/// A sample on which two models differ much.
struct DifferingSample {
  std::string name;
  /// In the task's metric; for detections, how much of their scores has no counterpart.
  double difference = 0;
  /// For detections, the image's size and a small JPEG of it in Base64.
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::string jpeg;
  std::vector<NamedBox> baseline;
  std::vector<NamedBox> candidate;
};

/// Two models on the same samples. The difference is the candidate's value less the baseline's.
struct TaskComparison {
  std::string baseline;
  std::string candidate;
  std::string metric;
  double difference = 0;
  std::optional<Interval> difference_interval;
  std::vector<DifferingSample> most_different;
};

struct DropCheck {
  std::string id;
  std::string baseline;
  double drop = 0;  ///< In the budget's terms.
  bool passed = false;
  /// The drop's whole interval lies within the budget. Absent if it has none.
  std::optional<bool> vouched;
};

struct AccuracyGate {
  double max_drop = 0;
  std::string baseline;  ///< The file; empty where it is the first model.
  bool passed = false;
  std::vector<DropCheck> checks;
};

}  // namespace trtdyno
